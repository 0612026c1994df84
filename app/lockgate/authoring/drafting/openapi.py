"""Reads operations from an OpenAPI 3 or Swagger 2 document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from lockgate.authoring.drafting.document import BadReference, followed, mapping, parse, sequence, text
from lockgate.authoring.drafting.flattening import Flattener, TooComplex
from lockgate.authoring.drafting.model import Operation, Parameter, Place, ReplyShape
from lockgate.authoring.drafting.names import looks_secret, name_parameters, one_line
from lockgate.authoring.drafting.schemas import Input, input_types, members, reply_shape
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.errors import closest
from lockgate.core.language.types import COMPOUNDS, Json, Kind
from lockgate.systems.setting_types import TRANSPORT_HEADERS

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
NAMED_ID = re.compile(r"[\w-]+([_-]id|Id|ID)")
_ID_KINDS = (Kind.TEXT, Kind.INT)
_METHODS = ("get", "post", "put", "patch", "delete")
_JSON = "application/json"
_FORM = "application/x-www-form-urlencoded"
_SEPARATORS = {"csv": ",", "ssv": " ", "pipes": "|", "tsv": "\t", "spaceDelimited": " ", "pipeDelimited": "|"}
# With these, an agent could change what the request means.
_NOT_THE_AGENTS = re.compile(r"accept(-encoding)?|content-(type|encoding)|.*method(-override)?", re.IGNORECASE)


@dataclass(frozen=True)
class Listed:
    """An operation as the document has it."""

    method: str
    path: str
    shared: dict[str, Json]  # by all operations of its path
    own: dict[str, Json]

    @property
    def route(self) -> str:
        return f"{self.method.upper()} {self.path}"

    @property
    def id(self) -> str:
        return text(self.own.get("operationId")) or self.route

    @property
    def summary(self) -> str:
        return one_line(self.own.get("summary")) or one_line(self.own.get("description"))


class ApiDocument:
    def __init__(self, content: bytes, name: str) -> None:
        """Raises `InvalidRequest`."""
        self._root = mapping(parse(content, name))
        self._name = name
        version = self._root.get("openapi", self._root.get("swagger"))
        if isinstance(version, dict | list) or not re.match(r"[23]\b", str(version)):
            raise InvalidRequest(f'{name} is not OpenAPI 3 or Swagger 2: it has no such "openapi" or "swagger".')
        self.listed = list(self._list())

    @property
    def base_path(self) -> str:
        """The path that the document puts before those of its operations."""
        server = mapping(next(iter(sequence(self._root.get("servers"))), None))
        url = one_line(self._root.get("basePath")) or one_line(server.get("url"))
        defaults = {
            name: one_line(mapping(one).get("default")) for name, one in mapping(server.get("variables")).items()
        }
        url = PLACEHOLDER.sub(lambda variable: defaults.get(variable[1]) or variable[0], url)
        return re.sub(r"^([^/]*//[^/]*|\{[^/]*)", "", url).rstrip("/")

    def operation(self, chosen: str) -> Operation:
        """Returns the operation with this `operationId`, or with this method and path. Raises `InvalidRequest`."""
        method, _, path = chosen.strip().partition(" ")
        found = [listed for listed in self.listed if chosen == listed.id]
        found = found or [listed for listed in self.listed if listed.route == f"{method.upper()} {path.strip()}"]
        if not found:
            hint = closest(chosen, (listed.id for listed in self.listed)) or " Leave --operation out to list them."
            raise InvalidRequest(f'{self._name} has no operation "{chosen}".{hint}')
        if len(found) > 1:
            raise InvalidRequest(f'Several operations are named "{chosen}". Choose one as "{found[0].route}".')
        try:
            return _OperationReader(self._root, found[0]).read(chosen)
        except BadReference as error:
            raise InvalidRequest(f"{chosen} cannot be drafted: {error}. Put what it needs into the one file.") from None
        except TooComplex:
            raise InvalidRequest(f"{chosen} cannot be drafted: its schemas have too many parts.") from None

    def _list(self) -> Iterator[Listed]:
        for path, item in mapping(self._root.get("paths")).items():
            with suppress(BadReference):
                item = followed(self._root, item)
            for method in _METHODS:
                if isinstance(own := mapping(item).get(method), dict):
                    yield Listed(method, path, item, own)


class _OperationReader:
    def __init__(self, root: dict[str, Json], listed: Listed) -> None:
        self._root = root
        self._listed = listed
        self._schemas = Flattener(root)
        self._notes: list[str] = []
        self._inputs: list[tuple[Place, Input, str | None]] = []  # with a list's separator

    def read(self, chosen: str) -> Operation:
        listed = self._listed
        path = listed.path.partition("#")[0]
        declared = self._declared()
        for name in dict.fromkeys(PLACEHOLDER.findall(path)):
            self._add("path", declared.get(("path", name), {"name": name, "type": "string"}) | {"required": True})
        for (place, name), parameter in declared.items():
            if place in ("query", "header", "cookie") and not self._is_left_out(place, name):
                self._add(cast(Place, place), parameter)
        media_type = None if listed.method == "get" else self._add_body(declared, chosen)
        parameters = list(self._parameters())
        name_parameters(parameters)
        _share_ids(parameters, path)
        if media_type == _FORM:
            self._note_bracketed(parameters)
        if lacking := set(PLACEHOLDER.findall(path)) - {p.wire_name for p in parameters if p.place == "path"}:
            raise InvalidRequest(f"{chosen} cannot be drafted: its path needs {min(lacking)} to be a single value.")
        return Operation(
            id=chosen,
            description=listed.summary,
            method=listed.method,
            target=path,
            parameters=parameters,
            reply=self._reply(),
            has_body=media_type is not None,
            content_type=None if media_type == _JSON else media_type,
            notes=self._notes,
        )

    def _declared(self) -> dict[tuple[str, str], dict[str, Json]]:
        """Returns the parameters by place and name. The operation's own replace those of its path."""
        nodes = [*sequence(self._listed.shared.get("parameters")), *sequence(self._listed.own.get("parameters"))]
        parameters = (followed(self._root, node) for node in nodes)
        return {(text(parameter.get("in")), text(parameter.get("name"))): parameter for parameter in parameters}

    def _is_left_out(self, place: str, name: str) -> bool:
        """Returns whether a parameter is not the agent's to give, and notes why."""
        schemes = mapping(self._root.get("components")).get("securitySchemes") or self._root.get("securityDefinitions")
        credentials = {text(mapping(scheme).get("name")).lower() for scheme in mapping(schemes).values()}
        if place == "header" and (name.lower() in TRANSPORT_HEADERS or _NOT_THE_AGENTS.fullmatch(name)):
            return True
        if place == "header" and re.search("idempoten", name, re.IGNORECASE):
            advice = f'If the system keeps it, give its settings idempotency = {{ header = "{name}" }}.'
        elif place == "cookie" or name.lower() in credentials or (place == "header" and looks_secret(name)):
            advice = "A credential or a cookie belongs in the system's settings."
        elif place == "header" and not re.fullmatch(r"[A-Za-z0-9_-]+", name):
            advice = "A pack cannot set a header of that name."
        else:
            return False
        self._notes.append(f"The {place} parameter {name} is left out. {advice}")
        return True

    def _add(self, place: Place, parameter: dict[str, Json]) -> None:
        media = mapping(next(iter(mapping(parameter.get("content")).values()), None))
        # In Swagger 2, a parameter is its own schema.
        schema = {"allOf": [parameter.get("schema") or media.get("schema") or parameter]}
        if description := parameter.get("description"):
            schema["description"] = description
        required = parameter.get("required") is True
        self._inputs.append((place, (text(parameter.get("name")), schema, required), self._separator(place, parameter)))

    def _separator(self, place: Place, parameter: dict[str, Json]) -> str | None:
        """Returns what joins a list's items, unless each is sent by itself."""
        if "swagger" in self._root:
            return _SEPARATORS.get(text(parameter.get("collectionFormat")) or "csv")
        style = text(parameter.get("style")) or "form"
        if place == "query" and parameter.get("explode", style in ("form", "deepObject")):
            return None
        return _SEPARATORS.get(style, ",")

    def _add_body(self, declared: dict[tuple[str, str], dict[str, Json]], chosen: str) -> str | None:
        """Adds the body's inputs, and returns its media type if there is a body."""
        own = self._listed.own
        form = [parameter for (place, _), parameter in declared.items() if place == "formData"]
        if body := next((parameter for (place, _), parameter in declared.items() if place == "body"), {}):
            offered = dict.fromkeys(self._consumes() or [_JSON], body)
        elif form:
            offered = {name: {} for name in self._consumes() or [_FORM] if name != _JSON} or {_FORM: {}}
        else:
            body = followed(self._root, own.get("requestBody"))
            offered = mapping(body.get("content"))
        if not offered:
            return None
        media_type, sent_as = _best_media_type(offered)
        if media_type is None:
            wanted = one_line(next(iter(offered)))
            raise InvalidRequest(f"{chosen} cannot be drafted: it takes {wanted}, and a pack sends JSON or a form.")
        for parameter in form:
            self._add("body", parameter)
        schema = mapping(offered[media_type]).get("schema")
        flat = self._schemas.flat(schema)
        if flat.get("type") == "object" and flat.get("properties"):
            self._inputs += [("body", member, None) for member in members(self._schemas, flat)]
            if alternatives := flat.get("alternatives"):
                self._notes.append(f"The body {alternatives}.")
        elif flat.get("type") and not (flat["type"] == "object" and flat.get("additionalProperties") is False):
            name = text(body.get("name")) or "body"
            self._inputs.append(("whole_body", (name, schema, body.get("required") is True), None))
        elif not form and not flat.get("type"):
            self._notes.append("The document does not say what the body holds.")
        return sent_as

    def _consumes(self) -> list[str]:
        return [text(name) for name in sequence(self._listed.own.get("consumes", self._root.get("consumes")))]

    def _parameters(self) -> Iterator[Parameter]:
        types = input_types(self._schemas, [member for _, member, _ in self._inputs], self._notes)
        for (place, (name, _, _), separator), drafted in zip(self._inputs, types, strict=True):
            if drafted is None:
                continue
            is_plain_list = drafted.kind is Kind.LIST and drafted.items and drafted.items.kind not in COMPOUNDS
            if place == "path":
                drafted.keys.pop("optional", None)
            if name in ("", "$") or (place in ("path", "header") and drafted.kind in COMPOUNDS and not is_plain_list):
                self._notes.append(f'The {place} parameter "{name}" is left out: a pack cannot send it.')
                continue
            if place == "query" and drafted.kind in COMPOUNDS and not is_plain_list:
                self._notes.append(f"{name} is sent as {name}[field]=value. Check that the system takes that.")
            if place in ("path", "header"):
                separator = separator or ","
            yield Parameter(name, place, drafted, separator if is_plain_list else None)

    def _note_bracketed(self, parameters: list[Parameter]) -> None:
        for parameter in parameters:
            if parameter.place == "body" and parameter.type.kind is Kind.LIST and not parameter.separator:
                name = parameter.wire_name
                self._notes.append(f"{name} is sent as {name}[0]=value. Check that the system takes that.")

    def _reply(self) -> ReplyShape:
        """Returns the fields that every documented success holds."""
        responses = mapping(self._listed.own.get("responses"))
        successes = [status for status in responses if status.startswith("2")]
        if "202" in successes and self._listed.method != "get":
            self._notes.append('It may answer 202, which leaves a write in doubt. See the setting "replies".')
        shapes = [self._shape(responses[status]) for status in successes if status != "202"]
        if not shapes:
            return ReplyShape()
        first = shapes[0]
        if self._listed.method == "get":
            return first
        shared = {name: part for name, part in first.fields.items() if all(name in other.fields for other in shapes)}
        return ReplyShape(shared, first.items)

    def _shape(self, node: Json) -> ReplyShape:
        try:
            response = followed(self._root, node)
        except BadReference:
            return ReplyShape()
        content = mapping(response.get("content"))
        media_type, sent_as = _best_media_type(content)
        media = mapping(content[media_type]) if media_type and sent_as != _FORM else response
        return reply_shape(self._schemas, media.get("schema"))


def _share_ids(parameters: list[Parameter], path: str) -> None:
    """Lets a required field of the body fall back on the path's parameter, where both surely name one record."""
    in_path = {parameter.wire_name: parameter for parameter in parameters if parameter.place == "path"}
    for parameter in parameters:
        name = parameter.wire_name
        if parameter.place != "body" or parameter.type.may_be_left_out or name not in in_path:
            continue
        # In /orders/{id}/lines, the body's `id` may be the line's.
        is_same_record = path.rstrip("/").endswith(f"{{{name}}}") or NAMED_ID.fullmatch(name)
        if is_same_record and parameter.type.kind is in_path[name].type.kind and parameter.type.kind in _ID_KINDS:
            parameter.fallback = in_path[name].name
            parameter.type.keys["optional"] = True
            parameter.type.always_sent = True


def _best_media_type(offered: dict[str, Json]) -> tuple[str, str] | tuple[None, None]:
    """Returns the one to use as the document writes it, and as it is sent."""
    plain = {name: name.partition(";")[0].strip().lower() for name in offered}
    for pattern, sent_as in ((_JSON, _JSON), (r"[\w.-]+/([\w.+-]+\+)?json", None), (_FORM, _FORM), (r".*/\*.*", _JSON)):
        for name, media_type in plain.items():
            if re.fullmatch(pattern, media_type, re.ASCII):
                return name, sent_as or media_type
    return None, None
