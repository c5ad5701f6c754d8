"""One piece of code, marked more than once."""

import json
from functools import partial, wraps

import pytest

from tests.support import problems_of
from toolwire import Agent, App, EmptyToolInput, Principal, Tool, tool
from toolwire.testing import ScriptedModel, TestClient
from toolwire_client import PermissionDenied, ToolApprovalRequired

GUARDS = {"requires_approval": True, "scopes": ["admin"]}
ADMIN = Principal("a", scopes=["admin"])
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


async def test_copy_inherits_every_option_and_overrides_those_given(code):
    options = {"timeout": 7, "read_only": True, "max_concurrency": 2}
    copy = tool(tool(code, **NAMES, **GUARDS, **options), timeout=5)
    assert await is_guarded(copy)
    async with TestClient(App("shop", tools=[copy]), principal=ADMIN) as client:
        [seen] = await client.list_tools()
    assert (seen.name, seen.description) == ("refund", "Refunds.")
    assert (seen.timeout.seconds, seen.read_only) == (5, True)


async def test_copy_lifts_only_the_guards_that_it_names(code):
    guarded = tool(code, **NAMES, **GUARDS, approval_scope="manager")
    assert await outcome([tool(guarded, scopes=[])]) == "ToolApprovalRequired"
    assert await outcome([tool(guarded, requires_approval=False)]) == "PermissionDenied"
    assert await outcome([tool(guarded, scopes=[], requires_approval=False)]) == "done"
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


@pytest.mark.parametrize(
    "change",
    [
        *({"name": "repay"}, {"timeout": 1}, {"scopes": []}, {"requires_approval": False}),
        *({"requires_approval": bool}, {"max_concurrency": 3}, {"max_concurrency": None}),
    ],
)
async def test_unlisted_copy_that_adds_no_guard_changes_nothing(code, change):
    first = tool(code, **NAMES, **GUARDS, max_concurrency=2)
    tool(first, **change)
    assert await is_guarded(first)


@pytest.mark.parametrize(
    "guard",
    [
        *({"scopes": ["clerk", "admin"]}, {"requires_approval": True}, {"approval_scope": "boss"}),
        *({"requires_approval": callable}, {"max_concurrency": 1}, {"deduplicate": True}),
    ],
)
def test_unlisted_copy_that_adds_a_guard_is_refused(code, guard):
    first = tool(code, **NAMES, scopes=["clerk"], requires_approval=bool, max_concurrency=2)
    tool(first, **guard)
    [problem] = problems_of(App("shop", tools=[first]))
    assert f"was marked again with {next(iter(guard))}, but" in problem


async def test_guarded_copy_of_a_copy_is_refused_until_it_is_listed(code):
    first = tool(code, **NAMES)
    guarded = tool(tool(first, timeout=5), **GUARDS)
    [problem] = problems_of(App("shop", tools=[first]))
    assert "was marked again with scopes and requires_approval" in problem
    assert await is_guarded(tool(guarded, timeout=6))
    assert await outcome([first]) == "done"


def test_unlisted_copy_with_a_mistaken_guard_is_refused():
    first = tool(a_function(), **NAMES)
    tool(first, scopes=5)
    [problem] = problems_of(App("shop", tools=[first]))
    assert "scopes are not a list of strings" in problem


def logged(function):
    return wraps(function)(lambda: function())


@pytest.mark.parametrize(
    "around", [logged, lambda f: tool(logged(f), timeout=5), lambda f: tool(partial(f))]
)
async def test_code_around_a_marked_function_keeps_its_guards(around):
    assert await is_guarded(around(tool(a_function(), **NAMES, **GUARDS)))


async def test_method_of_an_object_keeps_the_guards_of_its_class():
    class Payments:
        @tool(**NAMES, **GUARDS)
        def refund(self) -> str:
            return "done"

    assert await is_guarded(Payments().refund)
    assert await is_guarded(tool(Payments().refund, timeout=5))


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


@pytest.mark.parametrize(
    "option",
    [
        *({"requires_approval": None}, {"requires_approval": ""}, {"deduplicate": None}),
        *({"read_only": "false"}, {"idempotent": 1}),
        {"approval_scope": ["boss"], "requires_approval": True},
    ],
)
def test_guard_that_is_neither_true_nor_false_is_refused(option):
    [problem] = problems_of(App("shop", tools=[tool(a_function(), **NAMES, **option)]))
    name, value = next(iter(option.items()))
    assert f"has {name}={value!r}. Use" in problem
