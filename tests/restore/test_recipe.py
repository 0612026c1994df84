"""The manual's steps, run as they are printed, on a dump and on a promoted standby."""

import re
import shlex
from pathlib import Path

from tests.pipeline.fixtures import REFUNDS, begin, large, mail, managers, refund
from tests.support import restores
from tests.support.restores import causes
from tests.support.site import until

PAGE = (Path(__file__).parents[2] / "docs" / "restores.md").read_text(encoding="utf-8")
RECIPE = PAGE.partition("## After a restore or a failover")[2].partition("\n## ")[0]
LOAD, MIGRATE, VERIFY, REVOKE, LIFT = re.findall(r"```sh\n(.*?)```", RECIPE, re.DOTALL)


class Shell:
    """Runs the manual's lines in the site's folder, and keeps their variables."""

    def __init__(self, site):
        self.site, self.variables = site, {}

    def run(self, block):
        """Returns the result of the last `lockgate` command."""
        result = None
        for line in block.strip().splitlines():
            assignment = re.fullmatch(r"(\w+)=\$\((.*)\)", line.strip())
            program, *words = map(self._expand, shlex.split(assignment[2] if assignment else line))
            if program != "lockgate":
                restores.run(program, *words)
                continue
            result = self.site.run(*words)
            if assignment:
                self.variables[assignment[1]] = result.stdout.strip()
        return result

    def _expand(self, word):
        if word.startswith("$"):
            return self.variables[word[1:]]
        return self.site.folder / word if (self.site.folder / word).is_file() else word


def lose_history(site, erp, back_up):
    """Two refunds are approved while the ERP is down. After the backup one is cancelled, and the other is paid."""
    agent, retired, (ann, bob) = site.agent(), site.agent("retired-bot"), managers(site)
    paid, cancelled = (agent.propose("refund", large(ticket, "1500.00")) for ticket in ("T-1", "T-2"))
    outage = erp.fault("status", status=503, times=None)
    for held in (paid, cancelled):
        assert bob.approve(ann.approve(held))["review"]["delayed_by"]
    back_up()
    assert agent.ask("POST", f"/v1/proposals/{cancelled['id']}/cancel", {})["status"] == "cancelled"
    erp.clear_faults(outage)
    assert agent.wait_for(paid)["status"] == "executed"
    assert agent.propose("refund", refund(ticket="T-3"))["status"] == "executed"
    site.revoke("retired-bot")
    (site.folder / "checkpoint.json").write_text(site.run("audit", "checkpoint").stdout)
    return agent, retired, paid, cancelled


def finish_the_recipe(shell, erp, agent, retired, paid, cancelled):
    site = shell.site
    assert "Follow" in shell.run(MIGRATE).stdout
    assert shell.run(VERIFY).exit_code == 1
    assert shell.run(REVOKE).exit_code == 0
    agent, retired = (caller.at(site.replica()) for caller in (agent, retired))
    assert agent.wait_for(paid)["status"] == "executed"
    assert agent.wait_for(cancelled, "held")["review"]["votes"] == []
    assert agent.propose("refund", refund(ticket="T-4")).codes == ["halted"]
    assert "No halt is in force" in shell.run(LIFT).stdout

    assert retired.propose("refund", refund(ticket="T-4")).http == 401
    assert agent.propose("refund", large("T-1", "1500.00"))["replayed"]
    assert agent.propose("refund", refund(ticket="T-3"))["flags"] == ["found_after_restore"]
    assert agent.propose("refund", refund("4.00", "T-4"))["status"] == "executed"
    assert agent.fetch(cancelled)["status"] == "held"
    assert [write["body"]["amount"] for write in erp.writes(REFUNDS)] == ["1500.00", "10.00", "4.00"]
    assert site.run("audit", "verify").exit_code == site.run("audit", "replay").exit_code == 0
    restores.stop_replicas(site)


def test_after_a_dump_nothing_is_paid_twice_and_nothing_cancelled_is_paid(deploy, erp, empty_database):
    site = deploy(system={"idempotency": None})
    history = lose_history(site, erp, lambda: restores.dump(site))
    restores.stop_replicas(site)
    shell = Shell(site)
    shell.variables["DATABASE_URL"] = empty_database()
    restores.move_to(site, shell.variables["DATABASE_URL"])
    shell.run(LOAD)
    finish_the_recipe(shell, erp, *history)
    assert causes(site) == ["dump"]


def test_after_a_failover_nothing_is_paid_twice_and_nothing_cancelled_is_paid(
    primary, deploy, erp, tmp_path, log_may_shorten
):
    site = deploy(database_url=primary.url("site"), system={"idempotency": None}, start=False)
    with restores.standby_of(primary, tmp_path / "standby") as standby:
        restores.move_to(site, restores.either(site.database_url, standby))
        site.replica()
        history = lose_history(site, erp, lambda: restores.fall_behind(primary, standby))
        restores.fail_over(primary, standby)
        until(lambda: causes(site), "the replica to notice")
        finish_the_recipe(Shell(site), erp, *history)
        assert causes(site) == ["timeline"]


def test_writes_that_are_out_during_a_failover_are_recorded(primary, deploy, erp, tmp_path, log_may_shorten):
    site = deploy(database_url=primary.url("site"), system={"idempotency": None}, start=False)
    with restores.standby_of(primary, tmp_path / "standby") as standby:
        restores.move_to(site, restores.either(site.database_url, standby))
        site.replica()
        agent, operator, (ann, bob) = site.agent(), site.person("operator"), managers(site)
        known = ann.approve(agent.propose("refund", large()))
        restores.fall_behind(primary, standby)
        account = {"client": "cust-99", "account": "DE89370400440532013000"}
        erp.put("shop", "customer", "cust-99", erp.get("shop", "customer", "cust-77") | {"id": "cust-99"})
        plan = ("client.set_account", account), ("mail", mail())
        erp.fault("commit_late", method="POST", seconds=60, times=3)
        out = [
            begin(agent.propose, "refund", refund(ticket="T-2")),
            begin(bob.approve, known),
            begin(agent.plan, *plan),
        ]
        erp.wait_until_delayed(count=3)
        restores.fail_over(primary, standby)
        [halt] = until(lambda: operator.read("/v1/halts").get("items"))
        erp.release()

        lost, _, stopped = (reply.result() for reply in out)
        assert [agent.wait_for(proposal)["status"] for proposal in (lost, known)] == ["executed", "executed"]
        assert site.events(lost)[0] == "proposal.recovered"
        assert [step["status"] for step in agent.fetch(stopped)["steps"]] == ["executed", "failed"]
        assert len(erp.writes()) == 3
        operator.lift(halt)
        assert agent.propose("refund", refund(ticket="T-2"))["id"] == lost["id"]
        assert agent.plan(*plan)["status"] == "executed"
        assert [write["path"] for write in erp.writes()[3:]] == ["/shop/emails"]
        assert site.run("audit", "verify").exit_code == site.run("audit", "replay").exit_code == 0
        restores.stop_replicas(site)


def test_a_key_revoked_after_a_restore_is_refused_by_a_replica_that_was_idle(deploy, erp, log_may_shorten):
    """Each history changes the controls once after the backup, so a counter would reach the same number in both."""
    site = deploy(start=False)
    key, backup = site.key("agent", "agent", grants=["*"]), restores.dump(site)
    site.key("other", "operator")
    with restores.without_periodic_jobs():
        agent = site.caller(key, site.replica())
    [(lost_epoch,)] = site.sql("SELECT epoch FROM deployment")
    restores.load(backup, site.database_url, "--clean", "--single-transaction")
    site.revoke("agent")
    assert site.sql("SELECT epoch FROM deployment") != [(lost_epoch,)]
    assert (agent.propose("refund", refund()).http, erp.writes()) == (401, [])
