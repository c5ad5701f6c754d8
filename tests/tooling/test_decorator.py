"""One piece of code, marked more than once."""

import json
from functools import partial, wraps

import pytest

from tests.support import problems_of
from toolwire import Agent, App, EmptyToolInput, Principal, Tool, tool
from toolwire.testing import ScriptedModel, TestClient
from toolwire_client import PermissionDenied, ToolApprovalRequired

GUARDS = {"requires_approval": True, "scopes": ["admin"]}
NAMES = {"name": "refund", "description": "Refunds."}


def a_function():
    def refund() -> str:
        return "done"

    return refund


def a_class():
    class Refund(Tool[EmptyToolInput, str]):
        def execute(self, input, context):
            return "done"

    return Refund


def a_partial():
    return partial(a_function())


def a_bound_method():
    class Payments:
        def refund(self) -> str:
            return "done"

    return Payments().refund


def an_agent():
    return Agent("refund", "", ScriptedModel(iter(lambda: "done", None))).as_tool()


@pytest.fixture(params=[a_function, a_class, a_partial, a_bound_method, an_agent])
def code(request):
    return request.param()


async def outcome(listed, *scopes, name="refund"):
    async with TestClient(App("shop", tools=listed), principal=Principal("a", scopes=scopes)) as c:
        try:
            schema = json.loads((await c.get_tool(name)).input_schema_json)
            return (await c.invoke(name, dict.fromkeys(schema.get("required", ()), "Go")))["result"]
        except (PermissionDenied, ToolApprovalRequired) as error:
            return error.code


async def is_guarded(listed):
    outcomes = [await outcome([listed]), await outcome([listed], "admin")]
    return outcomes == ["PermissionDenied", "ToolApprovalRequired"]


async def test_later_mark_leaves_the_first_its_guards(code):
    guarded = tool(code, **NAMES, **GUARDS)
    free = tool(code, **NAMES)
    assert await is_guarded(guarded)
    assert await outcome([free]) == "done"
    assert await is_guarded(guarded)


async def test_later_mark_has_guards_of_its_own(code):
    free = tool(code, **NAMES)
    guarded = tool(code, **NAMES, **GUARDS)
    assert await is_guarded(guarded)
    assert await outcome([free]) == "done"


async def test_one_piece_of_code_serves_under_two_names(code):
    listed = [tool(code, **NAMES), tool(code, **NAMES | {"name": "repay"}, **GUARDS)]
    assert await outcome(listed) == "done"
    assert await outcome(listed, name="repay") == "PermissionDenied"


async def test_mark_whose_result_is_dropped_still_guards(code):
    first = tool(code, **NAMES)
    tool(first, **NAMES, **GUARDS)
    assert await is_guarded(first)


async def test_mark_whose_result_is_dropped_takes_no_guard_away(code):
    first = tool(code, **NAMES, **GUARDS)
    tool(first, **NAMES)
    assert await is_guarded(first)


async def test_guarded_copy_that_is_kept_but_never_listed_is_refused(code):
    first = tool(code, **NAMES)
    kept = tool(first, **NAMES, **GUARDS)
    [problem] = problems_of(App("shop", tools=[first]))
    assert "was marked again with scopes and requires_approval" in problem
    assert await is_guarded(kept)


async def test_decorator_over_a_marked_function_keeps_its_guards():
    marked = tool(a_function(), **NAMES, **GUARDS)

    @wraps(marked)
    def logged():
        return marked()

    assert await is_guarded(logged)


def test_first_mark_returns_its_target_and_a_copy_can_be_called():
    function, cls = a_function(), a_class()
    assert (tool(function), tool(cls)) == (function, cls)
    assert tool(function)() == tool(cls)().execute(None, None) == "done"


async def test_same_mark_in_two_lists_is_one_tool():
    function = a_function()
    agent = Agent("clerk", "", ScriptedModel([]), [tool(function, **NAMES)])
    async with TestClient(App("shop", tools=[tool(function, **NAMES)], agents=[agent])) as client:
        assert [each.name for each in await client.list_tools()] == ["refund"]


def test_two_marks_under_one_name_are_refused():
    function = a_function()
    listed = [tool(function, **NAMES), tool(function, **NAMES, **GUARDS)]
    [problem] = problems_of(App("shop", tools=listed))
    assert "share the tool name 'refund'" in problem


def test_misspelt_guard_is_refused():
    [problem] = problems_of(App("shop", tools=[tool(a_function(), **NAMES, scope=["admin"])]))
    assert "Did you mean 'scopes'?" in problem
