def test_resends_that_never_left_do_not_use_up_those_that_could_settle_a_doubt(deploy, erp):
    agent = deploy().agent()
    erp.fault("drop_request", method="POST")
    erp.fault("status", method="POST", status=429, skip=1, times=3)
    proposal = agent.wait_for(agent.propose("sale.move", order="A-1042", status="shipped"), "unknown")
    assert proposal["status"] == "executed"
    assert len(erp.writes()) == len({sent["headers"]["idempotency-key"] for sent in erp.requests("POST")}) == 1
