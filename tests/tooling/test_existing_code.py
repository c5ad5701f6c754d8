"""Methods, partials, docstrings, and code that was written for another framework."""

import asyncio
import dataclasses
import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Generic, NamedTuple, Protocol, TypeVar

import pytest
import sqlmodel
from fastapi import Body, Cookie, Depends, Header, Query, Security
from pydantic import BaseModel, Field, field_validator
from sqlalchemy.pool import StaticPool
from typing_extensions import TypedDict

from tests.support import problems_of
from toolwire import App, Inject, Principal, Tool, ToolError, tool
from toolwire.testing import TestClient
from toolwire_client import ToolExecutionFailed, ToolInputInvalid

T = TypeVar("T")


class Region(str):
    pass


class Orders:
    def __init__(self, region: Region):
        self.region = region

    def get_order(self, number: int) -> str:
        """Finds an order."""
        return f"{self.region}-{number}"

    async def cancel(self, number: int, principal: Principal) -> str:
        """Cancels an order."""
        return f"{principal.subject} cancelled {self.region}-{number}"

    @tool(read_only=True)
    def count(self) -> int:
        """Marked where it is written."""
        return len(self.region)

    @classmethod
    def kind(cls) -> str:
        """Names the class."""
        return cls.__name__

    @staticmethod
    def double(number: int) -> int:
        """Doubles."""
        return 2 * number

    def __call__(self, number: int) -> str:
        """Calls the object."""
        return self.get_order(number)


def send(region: str, text: str, token: str = "") -> str:
    """Sends a text."""
    return f"{region}:{text}:{token}"


def shop(*tools):
    app = App("shop", tools=tools)
    app.provide_value(Region("eu"))
    app.provide(Orders)
    return app


def inputs_of(listed):
    return json.loads(listed.input_schema_json)["properties"]


@pytest.mark.parametrize(
    ("make", "arguments", "result"),
    [
        (lambda: tool(Orders.get_order), {"number": 1}, "eu-1"),
        (lambda: tool(Orders.cancel), {"number": 1}, "anonymous cancelled eu-1"),
        (lambda: Orders.count, {}, 2),
        (lambda: Orders(Region("apac")).count, {}, 4),
        (lambda: tool(Orders.kind), {}, "Orders"),
        (lambda: tool(Orders.double), {"number": 2}, 4),
        (lambda: tool(Orders(Region("us")).get_order), {"number": 1}, "us-1"),
        (lambda: tool(Orders(Region("us")).cancel), {"number": 1}, "anonymous cancelled us-1"),
        (lambda: tool(Orders(Region("us")), name="order"), {"number": 1}, "us-1"),
        (lambda: tool(partial(Orders.get_order, number=7)), {}, "eu-7"),
        (lambda: tool(partial(Orders.get_order, Orders(Region("us")))), {"number": 1}, "us-1"),
        (lambda: tool(partial(send, "eu", token="t")), {"text": "hi"}, "eu:hi:t"),
        (lambda: tool(partial(partial(send, token="t"), region="eu")), {"text": "hi"}, "eu:hi:t"),
        (lambda: tool(functools.cache(Orders.double)), {"number": 2}, 4),
    ],
)
async def test_callable_serves_with_only_its_open_parameters_as_input(
    serve, make, arguments, result
):
    client = await serve(shop(make()))
    [listed] = await client.list_tools()
    assert inputs_of(listed).keys() == arguments.keys()
    assert await client.invoke(listed.name, arguments) == {"result": result}


async def test_caller_cannot_set_what_a_partial_bound(serve):
    client = await serve(tool(partial(send, region="eu", token="s3cret"), name="send_eu"))
    assert "s3cret" not in str(await client.list_tools())
    with pytest.raises(ToolInputInvalid, match="region: Unknown field"):
        await client.invoke("send_eu", {"text": "hi", "region": "us"})


async def test_one_method_serves_on_two_objects(serve):
    tools = [tool(Orders(Region(name)).get_order, name=name) for name in ("eu", "us")]
    client = await serve(*tools)
    results = [await client.invoke(name, {"number": 1}) for name in ("eu", "us")]
    assert results == [{"result": "eu-1"}, {"result": "us-1"}]


class Store(ABC, Generic[T]):
    @abstractmethod
    def save(self, item: T) -> T:
        """Saves an item."""


class Finder(Protocol):
    async def find(self, name: str) -> str:
        """Finds by name."""


class Numbers(Store[int]):
    def save(self, item):
        return item + 1

    async def find(self, name):
        return name.upper()


async def test_method_of_an_interface_runs_the_implementation(serve):
    app = App("shop", tools=[tool(Store.save), tool(Finder.find)])
    app.provide(Numbers, provides=Store[int])
    app.provide(Numbers, provides=Finder)
    client = await serve(app)
    assert await client.invoke("save", {"item": "1"}) == {"result": 2}
    assert await client.invoke("find", {"name": "a"}) == {"result": "A"}


async def test_override_replaces_the_object_of_a_method():
    app = shop(tool(Orders.get_order))
    async with TestClient(app, overrides={Orders: Orders(Region("test"))}) as client:
        assert await client.invoke("get_order", {"number": 1}) == {"result": "test-1"}


def test_method_of_a_class_that_is_not_provided_names_the_fix():
    [problem] = problems_of(App("shop", tools=[tool(Orders.get_order)]))
    assert "Orders.get_order needs Orders, but nothing provides it" in problem
    assert "app.provide(Orders)" in problem


def test_method_that_two_services_share_is_refused():
    class Returns(Orders):
        pass

    app = shop(tool(Orders.get_order))
    app.provide(Returns)
    [problem] = problems_of(app)
    assert "is a method of Orders and Returns" in problem


@pytest.mark.parametrize("form", ["function", "marked method", "method", "partial"])
def test_provided_type_among_the_inputs_is_refused(form):
    class Limits(BaseModel):
        most: int = 10

    def refund(cents: int, limits: Limits | None = None) -> None:
        """Refunds."""

    class Refunds:
        def refund(self, cents: int, limits: Limits) -> None:
            """Refunds."""

    if form == "marked method":
        tool(Refunds.refund)
    code = {"function": refund, "partial": partial(refund, 5)}.get(form, Refunds().refund)
    app = App("shop", tools=[tool(code)])
    app.provide_value(Limits())
    [problem] = problems_of(app)
    assert "'limits' is set by the caller" in problem
    assert "Inject[Limits]" in problem


GOOGLE = """Books a room.

    It costs money.

    Args:
        room (str): The room's name,
            as on its door.
        nights: How many: at least one.
        region: A service.

    Returns:
        The booking.
    """
NUMPY = """Books a room.

    It costs money.

    Parameters
    ----------
    room : str
        The room's name,
        as on its door.
    nights : int, optional
        How many: at least one.
    region
        A service.

    Returns
    -------
    str
        The booking.
    """
SPHINX = """Books a room.

    It costs money.

    :param str room: The room's name,
        as on its door.
    :param nights: How many: at least one.
    :type nights: int
    :param region: A service.
    :returns: The booking.
    """


@pytest.mark.parametrize("docstring", [GOOGLE, NUMPY, SPHINX], ids=["google", "numpy", "sphinx"])
async def test_docstring_describes_the_fields(serve, docstring):
    def book(room: str, region: Inject[Region], nights: int = 1) -> str: ...

    book.__doc__ = docstring
    [listed] = await (await serve(shop(tool(book)))).list_tools()

    described = {name: " ".join(f["description"].split()) for name, f in inputs_of(listed).items()}
    assert described == {
        "room": "The room's name, as on its door.",
        "nights": "How many: at least one.",
    }
    assert listed.description.startswith("Books a room.\n\nIt costs money.\n\n")
    assert "The booking." in listed.description
    assert not any(word in listed.description for word in ("door", "nights", "region", "service"))


async def test_field_and_description_option_win_over_the_docstring(serve):
    def book(room: Annotated[str, Field(description="Its own.")], nights: int = 1) -> str: ...

    book.__doc__ = GOOGLE
    [listed] = await (await serve(tool(book, description="Given."))).list_tools()
    assert listed.description == "Given."
    described = [field["description"] for field in inputs_of(listed).values()]
    assert described == ["Its own.", "How many: at least one."]


def current_tenant() -> str:
    return "acme"


@dataclasses.dataclass
class Common:
    tenant: str = Depends(current_tenant)


class Nested(BaseModel):
    tenants: list[Annotated[str, Depends(current_tenant)]]


class Headers(BaseModel):
    tenant: Annotated[str, Header()]


class Box(BaseModel, Generic[T]):
    item: T


@dataclasses.dataclass
class Claimed:
    who: Principal


class Payment(sqlmodel.SQLModel, table=True):
    id: int | None = sqlmodel.Field(default=None, primary_key=True)
    cents: int = sqlmodel.Field(gt=0)


class Basket(TypedDict):
    payments: list[Payment]


NO_DEFAULT = object()


@pytest.mark.parametrize(
    ("annotation", "default", "words"),
    [
        (Annotated[str, Depends(current_tenant)], NO_DEFAULT, "has Depends(...)"),
        (str, Depends(current_tenant), "has Depends(...)"),
        (Annotated[str, Depends(current_tenant)] | None, None, "has Depends(...)"),
        (str, Security(current_tenant, scopes=["a"]), "has Security(...)"),
        (Annotated[str, Header()], NO_DEFAULT, "has Header(...)"),
        (str, Cookie(), "has Cookie(...)"),
        (Common, NO_DEFAULT, "Common.tenant, which has Depends(...)"),
        (Nested, NO_DEFAULT, "Nested.tenants, which has Depends(...)"),
        (Headers, NO_DEFAULT, "Headers.tenant, which has Header(...)"),
        (Box[Annotated[str, Header()]], NO_DEFAULT, "which has Header(...)"),
        (list[Inject[str]], NO_DEFAULT, "has Inject where it injects nothing"),
        (str, Inject[str], "has Inject where it injects nothing"),
        (Annotated[str, Inject], NO_DEFAULT, "has Inject where it injects nothing"),
        (Claimed, NO_DEFAULT, "would let a caller say who it is"),
        (Payment, NO_DEFAULT, "Payment, a database table"),
        (dict[str, Payment] | None, None, "Payment, a database table"),
        (Basket, NO_DEFAULT, "Payment, a database table"),
    ],
)
def test_input_that_would_hand_a_caller_a_guard_is_refused(annotation, default, words):
    def report(year: int, tenant: annotation) -> None:
        """Reports."""

    report.__defaults__ = None if default is NO_DEFAULT else (default,)
    [problem] = problems_of(App("shop", tools=[tool(report)]))
    assert problem.startswith("report's parameter 'tenant'")
    assert words in problem
    assert "Inject[...]" in problem or "Depends" not in words


def test_class_that_takes_a_table_is_refused():
    @tool(name="pay", description="Pays.")
    class Pay(Tool[Payment, int]):
        def execute(self, input, context): ...

    [problem] = problems_of(App("shop", tools=[Pay]))
    assert "Payment, a database table" in problem


async def test_query_parameter_of_a_route_keeps_its_limits(serve):
    @tool
    def page(size: Annotated[int, Query(le=50)] = 10, start: int = Body(0, ge=0)) -> list[int]:
        """Lists a page."""
        return [start, size]

    client = await serve(page)
    assert await client.invoke("page") == {"result": [0, 10]}
    with pytest.raises(ToolInputInvalid) as refused:
        await client.invoke("page", {"size": 51, "start": -1})
    assert [violation.field for violation in refused.value.violations] == ["size", "start"]


def test_depends_in_a_factory_is_refused_unless_a_service_fills_it():
    def orders(tenant: str = Depends(current_tenant)) -> Orders: ...

    app = App("shop", tools=[tool(Orders.get_order)])
    app.provide(orders)
    [problem] = problems_of(app)
    assert "orders's parameter 'tenant' has Depends(...), which Toolwire does not run" in problem


def open_region() -> Region:
    return Region("eu")


def require_admin() -> Region:
    raise AssertionError


@pytest.mark.parametrize("user", ["factory", "middleware", "tool"])
@pytest.mark.parametrize(
    ("wanted", "marker", "words"),
    [
        (Region, Depends(require_admin), "depends on require_admin, which would never run"),
        (Principal, Depends(require_admin), "depends on require_admin, which would never run"),
        (Region, Security(open_region, scopes=["admin"]), "asks for scopes"),
    ],
)
def test_dependency_that_would_not_run_is_refused(user, wanted, marker, words):
    def orders(region: wanted = marker) -> Orders: ...

    async def around(call, call_next, region: Annotated[wanted, marker]): ...

    def direct(region: Inject[wanted] = marker) -> None: ...

    code = direct if user == "tool" else lambda: None
    code.__annotations__["return"] = None
    middleware = [around] if user == "middleware" else []
    app = App("shop", tools=[tool(code, name="t", description="d")], middleware=middleware)
    app.provide(open_region)
    if user == "factory":
        app.provide(orders)
    [problem] = problems_of(app)
    assert words in problem


async def test_dependency_that_the_app_provides_runs_and_can_be_overridden():
    def where(region: Inject[Region] = Depends(open_region)) -> str:  # noqa: B008
        """Says where."""
        return region

    app = App("shop", tools=[tool(where)])
    app.provide(open_region)
    for overrides, region in (({}, "eu"), ({Region: Region("us")}, "us")):
        async with TestClient(app, overrides=overrides) as client:
            assert await client.invoke("where") == {"result": region}


class Receipt(BaseModel):
    payments: list[Payment]


@pytest.mark.parametrize("is_refreshed", [True, False])
@pytest.mark.parametrize("output", [Payment, Receipt, list[Payment], dict])
async def test_committed_row_is_returned_whole_or_not_at_all(serve, output, is_refreshed):
    engine = sqlmodel.create_engine(
        "sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False}
    )
    Payment.metadata.create_all(engine)

    def session() -> Iterator[sqlmodel.Session]:
        with sqlmodel.Session(engine) as opened:
            yield opened

    @tool
    def pay(cents: int, session: Inject[sqlmodel.Session]) -> output:
        """Pays."""
        session.add(row := Payment(cents=cents))
        session.commit()
        if is_refreshed:
            session.refresh(row)
        if output is Receipt:
            return Receipt(payments=[row])
        return {Payment: row, list[Payment]: [row], dict: {"row": row}}[output]

    app = App("shop", tools=[pay])
    app.provide(session)
    client = await serve(app)
    if is_refreshed:
        assert "'cents': 500" in str(await client.invoke("pay", {"cents": 500}))
    else:
        with pytest.raises(ToolExecutionFailed, match="expire_on_commit=False") as failed:
            await client.invoke("pay", {"cents": 500})
        assert failed.value.reason == "OUTPUT_INCOMPLETE"
    engine.dispose()


@dataclasses.dataclass
class Spot:
    street_name: str


class SpotDict(TypedDict):
    street_name: str


class SpotTuple(NamedTuple):
    street_name: str


@pytest.mark.parametrize("spot_type", [Spot, SpotDict, SpotTuple])
async def test_record_serves_beside_another_parameter(serve, spot_type):
    @tool
    def visit(spot: spot_type, day: str) -> bool:
        """Visits."""
        return (spot, day) == (spot_type(street_name="High"), "Monday")

    spot = ["High"] if spot_type is SpotTuple else {"street_name": "High"}
    output = await (await serve(visit)).invoke("visit", {"spot": spot, "day": "Monday"})
    assert output == {"result": True}


class Paging(BaseModel):
    size: int = 10
    tags: list[str] = Field(default_factory=lambda: ["new"])
    after: str | None = "start"
    order: str = "name"

    @field_validator("order", mode="before")
    @classmethod
    def unordered(cls, order):
        return order or "none"


@tool
def search(query: str, limit: int = 10, paging: Paging | None = None) -> dict:
    """Searches."""
    return {"limit": limit, "paging": paging}


async def test_null_for_an_option_means_its_default(serve):
    client = await serve(search)
    nulls = dict.fromkeys(Paging.model_fields)
    assert await client.invoke("search", {"query": "", "limit": None, "paging": nulls}) == {
        "limit": 10,
        "paging": {"size": 10, "tags": ["new"], "after": None, "order": "none"},
    }
    [listed] = await client.list_tools()
    assert inputs_of(listed)["limit"] == {"type": "integer", "default": 10}


@pytest.mark.parametrize("arguments", ["null", '{"query": null}'])
async def test_null_for_what_is_required_is_refused(serve, arguments):
    with pytest.raises(ToolInputInvalid):
        await (await serve(search)).invoke("search", arguments)


async def raise_in_groups(*errors):
    async def fail(error):
        raise error

    async def nested(error):
        async with asyncio.TaskGroup() as group:
            group.create_task(fail(error))

    async with asyncio.TaskGroup() as group:
        for error in errors:
            group.create_task(nested(error))


@pytest.mark.parametrize(
    ("errors", "reason"),
    [
        ([ToolError("Sold out.", reason="SOLD_OUT")], "SOLD_OUT"),
        ([ToolError("Sold out.", reason="SOLD_OUT"), ToolError("Closed.")], "SOLD_OUT"),
        ([ToolError("Sold out.", reason="SOLD_OUT"), KeyError("k")], "TOOL_EXECUTION_FAILED"),
    ],
)
async def test_tool_error_in_a_task_group_is_the_failure(serve, errors, reason):
    @tool
    async def buy() -> None:
        """Buys."""
        await raise_in_groups(*errors)

    with pytest.raises(ToolExecutionFailed) as failed:
        await (await serve(buy)).invoke("buy")
    assert failed.value.reason == reason
