"""The manual's scene of a confirmation, in a browser and through the official MCP client; and undo on the timeline."""

import json
import re
import shutil

import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.packs.manual import CHECKOUT
from tests.pipeline.fixtures import begin
from tests.support.provider import Provider
from tests.support.site import run_async, until
from tests.web.console.browser import PHONE, accessibility_faults, words

SCENE = (CHECKOUT / "docs" / "confirmation.md").read_text(encoding="utf-8").partition("## A scene")[2]
PLAN = json.loads(re.search(r"```json\n(.*?)```", SCENE, re.DOTALL)[1])
SHOWN = re.search(r"```text\n(.*?)```", SCENE, re.DOTALL)[1].splitlines()
CUSTOMER = "cust-77"


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def site(deploy_once, provider, tmp_path_factory):
    pack = shutil.copytree(CHECKOUT / "packs" / "support", tmp_path_factory.mktemp("pack") / "support")
    (pack / "pack.yaml").write_text((pack / "pack.yaml").read_text().replace("value: false", "value: true"))
    site = deploy_once(pack, "lending", "payables", sign_on=provider.settings())
    site.client("bot-client", "bot")
    site.replica()
    return site


@pytest.fixture(scope="module")
def agent(site, provider):
    agent = site.caller(provider.token(site, "bot-client", CUSTOMER))
    agent.headers["Lockgate-Evidence"] = agent.upload(b"\x89PNG\r\n\x1a\n", "photo", "image/png")
    return agent


class InTurn(httpx2.AsyncHTTPTransport):
    """Sends each request to the next replica."""

    def __init__(self, site):
        super().__init__(verify=False)
        self._ports = [httpx2.URL(replica.url).port for replica in site.replicas]
        self.calls = []

    async def handle_async_request(self, request):
        self._ports.reverse()
        request.url = request.url.copy_with(port=self._ports[0])
        if b"tools/call" in request.content:
            self.calls.append(self._ports[0])
        return await super().handle_async_request(request)


async def call_tool(agent, transport, name, arguments, **options):
    headers = {name: agent.headers[name] for name in ("Authorization", "Lockgate-Evidence")}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False, transport=transport) as http,
        Client(streamable_http_client(f"{agent.site.url}/mcp", http_client=http), **options) as client,
    ):
        return await client.call_tool(name, arguments)


def answering(action, opened):
    async def elicited(context, params):
        opened.append(params.url)
        return types.ElicitResult(action=action)

    return elicited


def refund(amount):
    return {"order_id": "O-551930", "ticket_id": "T-88419", "payee_id": CUSTOMER, "amount": amount}


def test_the_manual_s_scene(site, provider, agent, browser):
    opened, transport = [], InTurn(site)
    calling = call_tool(agent, transport, "lockgate_plan", PLAN, elicitation_callback=answering("accept", opened))
    result = begin(run_async, calling)
    until(lambda: opened or result.done(), "the elicitation")
    with browser.new_context(viewport=PHONE) as stranger, browser.new_context(viewport=PHONE) as customer:
        provider.next_person("cust-78")
        assert stranger.new_page().goto(opened[0]).status == 404
        provider.next_person(CUSTOMER)
        page = customer.new_page()
        page.goto(opened[0])
        for line in SHOWN:
            expect(page.locator("main")).to_contain_text(line)
        assert (accessibility_faults(page), site.erp.writes("/support/*")) == ([], [])
        with page.expect_navigation():
            page.get_by_role("button", name="Confirm").click()
        expect(page.get_by_role("heading")).to_have_text("It is done")
    assert result.result().structured_content["status"] == "executed"
    assert len(transport.calls) == len(set(transport.calls)) == 2
    money, email = (write["body"] for write in site.erp.writes("/support/*"))
    assert (money["amount"], email["note"]) == ("1500", PLAN["steps"][1]["params"]["note"])


@pytest.mark.parametrize("client", ["no elicitation", "an earlier revision", "declines"])
def test_a_client_that_does_not_open_the_page_gets_held_and_the_link(site, agent, client):
    opened = []
    options = {} if client == "no elicitation" else {"elicitation_callback": answering("decline", opened)}
    options["mode"] = "legacy" if client == "an earlier revision" else "auto"
    result = run_async(call_tool(agent, InTurn(site), "refund_create", refund(100), **options))
    held = result.structured_content
    assert (result.is_error, held["status"], len(opened)) == (False, "held", client == "declines")
    assert held["confirmation"]["url"] == f"{site.url}/console/confirm/{held['id']}"


def test_the_page_takes_only_its_user_s_own_form(site, provider, agent, visit):
    held = agent.propose("refund.create", refund(100))
    path = f"/console/confirm/{held['id']}"
    form = {"answer": "confirm", "digest": held["review"]["digest"]}
    with_a_key = visit(site.person(CUSTOMER, "operator"))
    assert with_a_key.post(path, data=form).status_code == 401
    customer = provider.sign_on(site, CUSTOMER)
    assert customer.post(path, data=form).status_code == 403
    form["csrf"] = re.search(r'name="csrf" value="([^"]+)"', customer.get(path).text)[1]
    assert "It has changed" in words(customer.post(path, data=form | {"digest": "sha256:0"}))
    assert "Awaits its user" in words(with_a_key.get(f"/console/reviews/{held['id']}"))
    assert customer.post(path, data=form | {"answer": "cancel"}).status_code == 303
    assert "It was cancelled" in words(customer.get(path))
    assert "Its user said no" in words(with_a_key.get(f"/console/proposals/{held['id']}"))


def test_a_manager_undoes_a_waiver_from_the_timeline(site, browse):
    waiver = site.agent().propose("waive_fee", plan_id="PL-1003", case_id="CASE-1", amount="5.00")
    page = browse(site.person("mara", "manager"), "/console/proposals")
    expect(page.locator("main")).to_contain_text("1 proposal")
    page.locator(f"a[href$='{waiver['id']}']").click()
    page.get_by_text("Undo it").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("main")).to_contain_text("Undo started by mara")
    assert site.erp.get("lending", "plan", "PL-1003")["fees"] == "8.00"
    page.get_by_role("link", name="an earlier proposal").click()
    expect(page.locator("main")).to_contain_text("It has an undo")
    assert page.get_by_text("Undo it").count() == 0
