"""Describes Toolwire as it is now: its Python names, commands, settings and HTTP routes."""

import importlib
import json
import re
import typing
from collections import defaultdict
from pathlib import Path

import httpx
import typer.main

import toolwire.cli
import toolwire_client
from tests.released.python_names import Describer, show
from tests.released.v0_1.app import app
from toolwire import Principal, Server
from toolwire.settings import Settings
from toolwire_client import v1

RECORD = Path(__file__).with_name("interface.jsonl")

MODULES = [
    "toolwire",
    "toolwire.models",
    "toolwire.testing",
    "toolwire_client",
    "toolwire_client.errors",
    "toolwire_client.v1",
    "toolwire_tools",
    "toolwire_tools.demo",
]

# A class that sets public attributes in `__init__` needs a line here. None of these connects.
_SAMPLES = {
    "toolwire.App": lambda cls: cls("sample"),
    "toolwire.Server": lambda cls: cls(app),
    "toolwire.StartupError": lambda cls: cls("Wrong."),
    "toolwire.ToolContext": lambda cls: cls(
        call_id="call",
        run_id=None,
        principal=Principal("ada"),
        idempotency_key="key",
        deadline=0,
        on_progress=None,
    ),
    "toolwire.ToolError": lambda cls: cls("Wrong."),
    "toolwire.models.MissingKeyError": lambda cls: cls("Wrong."),
    "toolwire.models.ModelError": lambda cls: cls("Wrong."),
    "toolwire.models.ProviderModel": lambda cls: cls("openai/gpt-5"),
    "toolwire.testing.ScriptedModel": lambda cls: cls([]),
    "toolwire.testing.TestClient": lambda cls: cls(app),
    "toolwire_client.AsyncClient": lambda cls: cls(),
    "toolwire_client.Client": lambda cls: cls(),
    "toolwire_tools.WebSearchOptions": lambda cls: cls(),
} | {
    f"toolwire_client.{name}": lambda cls: cls(v1.Error())
    for name, value in vars(toolwire_client).items()
    if isinstance(value, type) and issubclass(value, toolwire_client.ToolwireError)
}
_NOT_BUILT_BY_USERS = {
    "toolwire_client.AsyncRun",
    "toolwire_client.Run",
    "toolwire_tools.WebSearchTool",
}

_BOUNDS = {
    "minimum": "from",
    "exclusiveMinimum": "above",
    "maximum": "to",
    "exclusiveMaximum": "below",
}

_PATH_VALUES = {
    "name": "nothing",
    "agent": "triage",
    "run_id": "run_1",
    "call_id": "call_1",
    "conversation_id": "team/chat-1",
}
_BODIES = {
    "POST /v1/agents/{agent}/run": {"input": 'reserve {"item": "pen"}'},
    "POST /v1/runs": {"agent": "triage", "input": "Hello."},
    "POST /v1/runs/{run_id}/calls/{call_id}/resolve": {"approve": {}},
    "POST /mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
}


async def describe(routes):
    """A server does not list its routes, so `routes` names those to try."""
    modules = {path: importlib.import_module(path) for path in MODULES}
    names = Describer(modules, "toolwire", _SAMPLES, _NOT_BUILT_BY_USERS)
    return (
        names.describe()
        | describe_commands(toolwire.cli.commands)
        | describe_settings(Settings)
        | await describe_routes(routes)
    )


def describe_commands(commands):
    record = {}
    for name, command in typer.main.get_command(commands).commands.items():
        record[f"command {name}"] = {"kind": "command"}
        types = typing.get_type_hints(command.callback)
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        for p in command.params:
            spellings = [*p.opts, *p.secondary_opts]
            for spelling in [f"<{arguments.index(p) + 1}>"] if p in arguments else spellings:
                record[f"command {name} {spelling}"] = _command_parameter(p, types[p.name])
    return record


def _command_parameter(p, annotation):
    # A list is an option that repeats, None is one that is left out, and `str` takes any value.
    options = Describer({}, "toolwire").options(annotation)
    options = [re.sub(r"^list\[(.*)\]$", r"\1", option) for option in options]
    facts = {
        "kind": "flag" if getattr(p, "is_flag", False) else p.param_type_name,
        "required": p.required,
        "repeats": p.multiple or p.nargs == -1,
        "accepts": ["Any" if o == "str" else o for o in options if o != "None"],
        "variables": [p.envvar] if isinstance(p.envvar, str) else list(p.envvar or ()),
    }
    if not p.required:
        facts["default"] = show(p.default)
    return facts | {fact: n for fact, n in (("from", p.min), ("to", p.max)) if n is not None}


def describe_settings(settings):
    record = {"settings": {"kind": "settings"}}
    schemas = settings.model_json_schema(by_alias=False)["properties"]
    for name, field in settings.model_fields.items():
        alias = field.validation_alias or settings.model_config["env_prefix"] + name
        facts = record[f"settings {name}"] = {
            "required": field.is_required(),
            "accepts": Describer({}, "toolwire").options(field.annotation),
            "variables": [variable.upper() for variable in getattr(alias, "choices", [alias])],
        }
        if not field.is_required():
            facts["default"] = show(field.get_default(call_default_factory=True))
        for schema in schemas[name].get("anyOf", [schemas[name]]):
            facts |= {fact: schema[key] for key, fact in _BOUNDS.items() if key in schema}
    return record


async def describe_routes(routes):
    """With no database, a route of stored runs proves itself by answering `DatabaseRequired`."""
    record = {}
    async with (
        Server(app, host="127.0.0.1", port=0, http_port=0, database="", shutdown_grace=0) as server,
        httpx.AsyncClient(base_url=server.http_url, timeout=60, trust_env=False) as http,
    ):
        for route in routes:
            method, path = route.format_map(defaultdict(lambda: "x", _PATH_VALUES)).split()
            reply = await http.request(method, path, json=_BODIES.get(route))
            media_type = reply.headers.get("content-type", "").split(";")[0]
            detail = reply.json()["error"]["reason"] if reply.is_error else media_type
            record[f"route {route}"] = {"answer": f"{reply.status_code} {detail}"}
    return record


def routes_in(record):
    return [name.removeprefix("route ") for name in record if name.startswith("route ")]


def read(path=RECORD):
    return dict(map(json.loads, path.read_text().splitlines()))


def write(record, path=RECORD):
    """One line for each name, without the facts that are false or empty."""
    with path.open("w") as file:
        for name, facts in sorted(record.items()):
            kept = {key: v for key, v in facts.items() if v is not False and v != []}
            print(json.dumps([name, kept]), file=file)
