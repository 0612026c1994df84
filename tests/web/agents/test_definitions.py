"""The published tool schemas, for every shipped pack and for an awkward one, against each vendor's limits."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from lockgate.web.tools import definitions
from lockgate.web.tools.tool import Tool
from tests.pipeline.fixtures import edited
from tests.web.agents.entry_points import call, listed, new_sale, refund, refunds

LONG = "a" * 64
AWKWARD = f"""
actions:
  read_sale:
    params: {{}}
    key: ['"once"']
    write: {{system: shop, post: /emails, body: {{to: a@example.com, text: x}}}}
  lockgate.wait:
    description: {"Long. " * 100}
    params:
      ticket: {{type: text, pattern: '(?i)t-\\pN+'}}
      level: {{type: int, values: [1, 2], optional: true}}
      state: {{type: state, optional: true}}
      day: {{type: date, optional: true}}
      parts:
        type: list
        optional: true
        items: {{type: record, extra: ignore, fields: {{amount: euros, urgent: {{type: bool, optional: true}}}}}}
    key: [ticket]
    write: {{system: shop, post: /emails, body: {{to: a@example.com, text: '{{ticket}}'}}}}
"""
LONG_ENTITY = f"""
entities:
  {LONG}:
    id: {{order: text}}
    read: {{system: shop, get: '/orders/{{order}}'}}
    fields: {{paid: euros}}
"""
GEMINI_KEYWORDS = {"type", "description", "enum", "pattern", "minimum", "maximum", "minItems", "required"}
STRICT_KEYWORDS = GEMINI_KEYWORDS | {"format", "additionalProperties"}


@pytest.fixture(scope="module")
def awkward(deploy_once, tmp_path_factory):
    pack = edited(tmp_path_factory.mktemp("pack"), ("\nactions:\n", AWKWARD), ("\nentities:\n", LONG_ENTITY))
    return deploy_once(pack, public_url="https://lockgate.example.com").agent()


@pytest.fixture(scope="module")
def shipped(deploy_once):
    return deploy_once("airline", "changes", "lending", "payables", "support").agent()


@pytest.fixture(params=["shipped", "awkward"])
def agent(request):
    return request.getfixturevalue(request.param)


def tools(agent, format):
    return agent.read("/v1/tools", format=format)["tools"]


def parts(schema):
    yield schema
    for member in [schema["items"]] if "items" in schema else schema.get("properties", {}).values():
        yield from parts(member)


def keywords(schema):
    return {keyword for part in parts(schema) for keyword in part} - {"properties", "items"}


def test_every_schema_is_a_plain_object(agent):
    found = tools(agent, "mcp")
    assert list(listed(agent).values()) == found
    assert len({tool["name"] for tool in found}) == len(found)
    for tool in found:
        schema = tool["inputSchema"]
        Draft202012Validator.check_schema(schema)
        assert re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", tool["name"]) and tool["description"]
        assert (schema["type"], type(schema["properties"])) == ("object", dict)
        assert keywords(schema) <= STRICT_KEYWORDS | {"minLength", "maxLength"}
        for part in parts(schema):
            assert part["type"] in ("object", "array", "string", "integer", "boolean")
            assert not re.search(r"\(\?[^:]", part.get("pattern", ""))
            assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name) for name in part.get("properties", ()))


@pytest.mark.parametrize("format", definitions.FORMATS)
def test_every_form_says_not_to_propose_again_and_gives_a_lists_limit_in_words(shipped, format):
    found = tools(shipped, format)
    found = found[0]["functionDeclarations"] if format == "gemini" else [tool.get("function", tool) for tool in found]
    named = {tool["name"]: tool for tool in found}
    assert all("do not propose it again" in named[name]["description"] for name in ("record_invoice", "lockgate_plan"))
    assert "maxItems" not in json.dumps(found)
    assert re.search(r"At most [\d,]+ items", json.dumps(named["record_invoice"]))


def test_the_openai_agents_sdk_cannot_close_a_steps_params(awkward):
    from agents.exceptions import UserError
    from agents.strict_schema import ensure_strict_json_schema

    # Its MCP client then keeps the schema as it is.
    with pytest.raises(UserError, match="additionalProperties"):
        ensure_strict_json_schema(listed(awkward)["lockgate_plan"]["inputSchema"])


def test_money_is_a_string(shipped):
    invoice = listed(shipped)["record_invoice"]["inputSchema"]["properties"]
    assert invoice["amount"]["type"] == invoice["lines"]["items"]["properties"]["net_amount"]["type"] == "string"


def test_anthropic_gets_the_same_schemas(agent):
    assert tools(agent, "anthropic") == [
        {"name": tool["name"], "description": tool["description"], "input_schema": tool["inputSchema"]}
        for tool in tools(agent, "mcp")
    ]


def test_openai_schemas_are_strict(agent):
    functions = [tool["function"] for tool in tools(agent, "openai")]
    assert tools(agent, "openai-responses") == [{"type": "function", **function} for function in functions]
    for function in functions:
        assert function["strict"] and keywords(function["parameters"]) <= STRICT_KEYWORDS
        for part in (part for part in parts(function["parameters"]) if "object" in part["type"]):
            assert (part["required"], part["additionalProperties"]) == (list(part["properties"]), False)


def test_the_gateway_takes_what_a_strict_model_must_send(awkward):
    schemas = {tool["name"]: tool["parameters"] for tool in tools(awkward, "openai-responses")}
    order = new_sale(awkward.site.erp)
    nulls = {"ticket": "T-1", "level": None, "state": None, "day": None, "parts": [{"amount": "1", "urgent": None}]}
    plan = {"steps": [{"action": "refund", "params": json.dumps(refund(order))}]}
    for name, arguments, status in (("lockgate_wait", nulls, "held"), ("lockgate_plan", plan, "executed")):
        Draft202012Validator(schemas[name]).validate(arguments)
        assert awkward.ask("POST", f"/v1/tools/{name}", arguments)["content"]["status"] == status
    assert refunds(awkward.site.erp, order) == ["10.00"]


def _object(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def _nested(levels):
    return _object(inner=_nested(levels - 1)) if levels else {"type": "string"}


def _enum(count, width=1):
    return _object(choice={"type": "string", "enum": [str(number).zfill(width) for number in range(count)]})


def _wide(count, width=1):
    return _object(**{str(number).zfill(width): {"type": "string"} for number in range(count)})


@pytest.mark.parametrize(
    ("make", "most"),
    [
        (_nested, 10),
        (_enum, 1000),
        (_wide, 5000),
        (lambda count: _enum(count, 64), 250),
        (lambda count: _wide(count, 60), 2000),
    ],
)
def test_a_schema_past_openais_limits_is_not_strict(make, most):
    found = definitions.openai_responses([Tool("t", "T.", make(size), None) for size in (most, most + 1)])
    assert [tool["strict"] for tool in found] == [True, False]


def test_gemini_gets_its_subset(agent):
    ((declarations,),) = [tool.values() for tool in tools(agent, "gemini")]
    assert [found["name"] for found in declarations] == list(listed(agent))
    for schema in (found["parameters"] for found in declarations if "parameters" in found):
        assert keywords(schema) <= GEMINI_KEYWORDS
        for part in parts(schema):
            assert part["type"] != "object" or part["properties"]
            assert part["type"] == "string" or "enum" not in part


def test_gemini_takes_an_empty_record_only_as_json_schema():
    (found,) = definitions.gemini([Tool("t", "T.", _object(empty=_object()), None)])[0]["functionDeclarations"]
    assert found.keys() == {"name", "description", "parametersJsonSchema"}


def test_openapi_has_an_operation_for_each_action(agent):
    document = agent.read("/v1/tools", format="openapi")
    posts = {path: item["post"] for path, item in document["paths"].items() if "post" in item}
    assert {
        path: (post["operationId"], post["requestBody"]["content"]["application/json"]["schema"])
        for path, post in posts.items()
    } == {f"/v1/actions/{a['name']}": (a["tool_name"], a["input_schema"]) for a in agent.read("/v1/actions")["items"]}
    operations = [operation for item in document["paths"].values() for operation in item.values()]
    names = sorted(operation["operationId"] for operation in operations)
    assert names == sorted(listed(agent).keys() - {f"lockgate_{name}" for name in ("check", "plan", "cancel", "undo")})
    assert all(0 < len(operation["description"]) <= 300 for operation in operations)
    assert "$ref" not in document.text


def test_openapi_describes_the_real_replies(awkward, shipped):
    document = awkward.read("/v1/tools", format="openapi")
    assert document["servers"] == [{"url": "https://lockgate.example.com"}]
    assert shipped.read("/v1/tools", format="openapi")["servers"] == [{"url": shipped.site.url}]
    order, path = new_sale(awkward.site.erp), "/v1/actions/refund"
    for amount, status in (("1", 200), ("2000", 202), ("7000", 422)):
        answer = awkward.ask("POST", path, refund(order, amount, amount))
        schema = document["paths"][path]["post"]["responses"][str(status)]["content"]["application/json"]["schema"]
        Draft202012Validator(schema).validate(answer)
        assert answer.http == status and schema["properties"].keys() <= answer.keys()


def test_a_tool_whose_name_is_taken_or_too_long_still_works(awkward):
    names = listed(awkward)
    assert names["read_sale"]["annotations"]["readOnlyHint"] is False
    for start in ("read_sale_", "read_aaaa"):
        (name,) = (name for name in names if name.startswith(start))
        assert call(awkward, name, {"order": "A-1043"})["structuredContent"]["paid"] == "6500.00"


def test_the_routes_refuse_what_they_should(awkward):
    site = awkward.site
    assert "'openai'" in awkward.read("/v1/tools", format="open-ai")["detail"]
    auditor = site.person("auditor")
    assert auditor.read("/v1/tools").http == auditor.ask("POST", "/v1/tools/refund", {}).http == 403
    idle = site.agent("idle", grants=[])
    assert tools(idle, "gemini") == [] and idle.read("/v1/tools", format="openapi")["paths"] == {}
    cut = awkward.ask("POST", "/v1/tools/refund", content=b'{"amount":')
    assert (cut.http, cut["is_error"], cut["content"]["error"]) == (200, True, "invalid")
    assert site.events({"id": cut["content"]["reference"]}) == ["proposal.malformed"]


def test_a_tools_reply_has_only_its_published_fields(awkward):
    assert awkward.ask("POST", "/v1/tools/refund", {}).keys() == {"is_error", "content"}
    assert awkward.ask("POST", "/v1/tools/lockgate_wait", {"id": "x"}).keys() == {"is_error", "content"}
