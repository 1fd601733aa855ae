"""Holds replies to api/openapi.yaml."""

import re
from typing import Any, Optional
from urllib.parse import urlsplit

import jsonschema
import yaml

from .client import Reply
from .program import ROOT

PROBLEM = "application/problem+json"

# Of a longer array of objects, only this many items at each end are validated.
EDGE_ITEMS = 25


def _abridged(value: Any) -> Any:
    """Shortens long arrays, so that a projection matrix validates in milliseconds.

    Of an array of numbers, the least and the greatest stand for all.
    """
    if isinstance(value, dict):
        return {name: _abridged(item) for name, item in value.items()}
    if not isinstance(value, list):
        return value
    if len(value) > 2 * EDGE_ITEMS:
        if set(map(type, value)) <= {int, float}:
            return [min(value), *value[:4], max(value)]
        value = value[:EDGE_ITEMS] + value[-EDGE_ITEMS:]
    return [_abridged(item) for item in value]


class Contract:
    """Call it with a reply: a status, media type, header or body not described is an error."""

    def __init__(self) -> None:
        text = (ROOT / "api" / "openapi.yaml").read_text(encoding="utf-8")
        self.document = yaml.load(text, yaml.CSafeLoader)
        self._paths = [
            (re.compile(re.sub(r"\\\{.*?\\\}", "[^/]*", re.escape(path))), item)
            for path, item in self.document["paths"].items()
        ]

    def __call__(self, reply: Reply) -> None:
        operation = self._operation(reply)
        if operation is None:
            assert reply.status >= 400, f"the contract has no such operation: {reply!r}"
            problem = {"schema": {"$ref": "#/components/schemas/Problem"}}
            self._check_body(reply, {PROBLEM: problem})
            return
        responses = {str(status): item for status, item in operation["responses"].items()}
        names = [str(reply.status), f"{reply.status // 100}XX", "default"]
        described = [responses[name] for name in names if name in responses]
        assert described, f"the contract does not list this status: {reply!r}"
        response = self._resolved(described[0])
        for name, header in response.get("headers", {}).items():
            if self._resolved(header).get("required"):
                assert name in reply.headers, f"the header {name} is missing: {reply!r}"
        self._check_body(reply, response.get("content", {}))

    def _operation(self, reply: Reply) -> Optional[Any]:
        path = urlsplit(reply.target).path
        method = "get" if reply.method == "HEAD" else reply.method.lower()
        for pattern, item in self._paths:
            if pattern.fullmatch(path) and method in item:
                return item[method]
        return None

    def _resolved(self, item: Any) -> Any:
        while "$ref" in item:
            steps = item["$ref"].split("/")[1:]
            item = self.document
            for step in steps:
                item = item[step]
        return item

    def _check_body(self, reply: Reply, content: dict[str, Any]) -> None:
        if not content or reply.method == "HEAD":
            assert not reply.body, f"the contract describes no body: {reply!r}"
            return
        kind = reply.headers.get_content_type()
        by_kind = {name.split(";")[0]: media for name, media in content.items()}
        names = [kind, f"{reply.headers.get_content_maintype()}/*", "*/*"]
        described = [by_kind[name] for name in names if name in by_kind]
        assert described, f"the contract does not list {kind}: {reply!r}"
        if kind in ("application/json", PROBLEM):
            # A validator tracks its place in the document, so threads cannot share one.
            validator = jsonschema.Draft202012Validator(
                {**described[0].get("schema", {}), "components": self.document["components"]}
            )
            error = jsonschema.exceptions.best_match(validator.iter_errors(_abridged(reply.json)))
            assert error is None, f"{error.json_path}: {error.message[:500]}, in {reply!r}"
