"""Tools, factories, instructions and middleware read an annotation alike, however it is spelt."""

import json
import sys

import httpx
import pytest

from tests.support import bodies, events_of, problems_of
from toolwire import App, Inject, tool
from toolwire.testing import TestClient

SERVICES = """
from pydantic import BaseModel

class Limits(BaseModel):
    most: int = 0
"""

APP = '''
{future}
from typing import TYPE_CHECKING, Annotated, Optional, TypeAlias, TypeVar
from typing_extensions import TypeAliasType
from toolwire import Agent, App, Inject, tool
from toolwire.testing import ScriptedModel, ToolCall
import {services} as services
{lines}

class Desk:
    def __init__(self, limits: {annotation}):
        self.most = limits.most

@tool
def refund(cents: int, limits: {annotation}, desk: Inject[Desk]) -> list[int]:
    """Refunds."""
    return [limits.most, desk.most]

def instructions(limits: {annotation}) -> str:
    return str(limits.most)

async def around_tool(call, call_next, limits: {annotation}):
    return {{"result": [*(await call_next())["result"], limits.most]}}

async def around_model(request, call_next, limits: {annotation}):
    assert request.instructions == str(limits.most)
    return await call_next(request)

model = ScriptedModel([ToolCall("refund", '{{"cents": 1}}'), "Done."])
agent = Agent("agent", instructions, model, [refund], model_middleware=[around_model])
app = App("shop", agents=[agent], middleware=[around_tool])
app.provide_value(services.Limits(most=7))
app.provide(Desk)
'''
IMPORT = "from {services} import Limits\n"
FOR_CHECKERS = "if TYPE_CHECKING:\n    from {services} import Limits"
SPELLINGS = [
    ("", "Inject[services.Limits]"),
    (IMPORT, "Inject['Limits']"),
    (IMPORT, "'Inject[Limits]'"),
    (IMPORT, "Inject[Limits] | None"),
    (IMPORT, "Optional[Inject[Limits]]"),
    (IMPORT, "Inject[Limits | None]"),
    (IMPORT, "Annotated[Inject[Limits], 'note']"),
    (IMPORT + "Db: TypeAlias = Inject[Limits]", "Db"),
    (IMPORT + "Db = TypeAliasType('Db', Inject[Limits])", "Db"),
    (IMPORT + "Db = TypeAliasType('Db', Inject[Limits])", "Optional[Db]"),
    (IMPORT + "Db = TypeAliasType('Db', 'Inject[Limits]')", "Db"),
    (IMPORT + "Db = TypeAliasType('Db', Limits)", "Inject[Db]"),
    (IMPORT + "Db = TypeAliasType('Db', TypeAliasType('Inner', Inject[Limits]))", "Db"),
    (IMPORT + "T = TypeVar('T'); D = TypeAliasType('D', Inject[T], type_params=(T,))", "D[Limits]"),
    (FOR_CHECKERS, "'Inject[Limits]'"),
    (FOR_CHECKERS + " as Caps", "Inject['Caps']"),
]
if sys.version_info >= (3, 12):
    SPELLINGS += [
        (IMPORT + "type Db = Inject[Limits]", "Db"),
        (IMPORT + "type Dep[T] = Inject[T]", "Dep[Limits]"),
    ]


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"], ids=["now", "later"])
@pytest.mark.parametrize(("lines", "annotation"), SPELLINGS)
async def test_service_is_injected_everywhere_and_is_no_input(module, future, lines, annotation):
    services = module(SERVICES).__name__
    lines = lines.format(services=services)
    app = module(APP.format(**locals())).app
    async with TestClient(app) as client:
        [listed] = await client.list_tools()
        events = await events_of(client)
    assert list(json.loads(listed.input_schema_json)["properties"]) == ["cents"]
    assert bodies(events, "tool_call_completed")[0].output_json == '{"result":[7,7,7]}'
    assert events[-1].run_completed.text == "Done."


@pytest.mark.parametrize("annotation", ["'Inject[Nowhere]'", "'services.Nothing'", "'1 +'"])
def test_annotation_that_cannot_be_resolved_is_named_wherever_it_stands(module, annotation):
    services, future, lines = module(SERVICES).__name__, "", ""
    problems = problems_of(module(APP.format(**locals())).app)
    owners = {
        problem.partition("'s parameter 'limits' has an annotation")[0] for problem in problems
    }
    assert owners == {"refund", "Desk", "instructions", "around_tool", "around_model"}


async def test_class_of_a_library_is_a_service_as_it_stands():
    @tool
    async def is_open(http: Inject[httpx.AsyncClient]) -> bool:
        """Makes no request."""
        return not http.is_closed

    app = App("shop", tools=[is_open])
    app.provide(httpx.AsyncClient, scope="app")
    async with TestClient(app) as client:
        assert await client.invoke("is_open") == {"result": True}


def test_class_that_cannot_be_built_gets_one_piece_of_advice():
    class Mailer:
        def __init__(self, host): ...

    @tool
    def mail(mailer: Inject[Mailer]) -> None:
        """Mails."""

    app = App("shop", tools=[mail])
    app.provide(Mailer)
    [problem] = problems_of(app)
    assert "provide a function that returns a Mailer" in problem
