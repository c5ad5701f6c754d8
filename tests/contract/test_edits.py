"""What an edit to the models does to a caller that was built before it."""

import enum
import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, NotRequired
from uuid import UUID

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from tests.contract.apps import app_in, breaking, echo, model, record, record_lock
from tests.support.typed import Refused
from toolwire import App

Cat = model("Cat", kind=Literal["cat"])
Dog = model("Dog", kind=Literal["dog"])
Fish = model("Fish", kind=Literal["fish"])


class Open(BaseModel, extra="allow"):
    pass


class Whole(TypedDict):
    a: int


class Partial(TypedDict):
    a: NotRequired[int]


def limited(annotation, **limits):
    return Annotated[annotation, Field(**limits)]


@pytest.fixture
def locked(tmp_path):
    """Records an app of one tool, and returns it."""

    def make(input_type):
        app = app_in(tmp_path, echo(input_type))
        record(app)
        return app

    return make


async def test_old_caller_survives_reordered_and_inserted_fields(locked, typed):
    size = Literal["small", "large"]
    old = await typed(locked(model(a=str, b=str, inner=model("In", x=int, y=int), size=size)))
    inner = model("Renamed", z=(int, 9), y=int, x=int)
    size = Literal["huge", "large", "small"]
    new = await typed(locked(model(first=(str, "new"), size=size, inner=inner, b=str, a=str)))
    sent = {"a": "A", "b": "B", "inner": {"x": 1, "y": 2}, "size": "SIZE_LARGE"}

    old.address = new.address
    response = await old.call("Echo", **sent)

    response.DiscardUnknownFields()
    assert response == type(response)(**sent)


async def test_removed_number_is_reserved_and_never_means_something_else(locked, typed, tmp_path):
    old = await typed(locked(model(a=(int, 0), b=(int, 0), e=(Literal["x", "y"], "x"))))
    locked(model(a=(int, 0), e=(Literal["x"], "x")))
    app = locked(model(a=(int, 0), c=(int, 0), e=(Literal["x", "z"], "x")))

    text = record(app)
    old.address = (await typed(app)).address

    assert "  reserved 2;\n" in text
    assert "optional int64 c = 4;" in text
    assert "    reserved 2;\n    E_UNSPECIFIED = 0;\n    E_X = 1;\n    E_Z = 3;" in text
    for sent in ({"b": 1}, {"e": "E_Y"}):
        with pytest.raises(Refused, match=r"ToolInputInvalid.*Unknown"):
            await old.call("Echo", **sent)


def test_changed_type_takes_a_new_number(locked):
    locked(model(a=int))
    assert "  reserved 1;\n  bool a = 2;" in record(locked(model(a=bool)))


def test_renaming_classes_changes_neither_the_proto_nor_the_lock(locked):
    def version(root, address, unit, member):
        place = model(address, unit=enum.Enum(unit, {member: "km"}))
        return locked(model(root, home=place, work=list[place]))

    app = version("Input", "Address", "Unit", "KM")
    before = record(app), app.contract.read_text()

    app = version("Query", "Unit", "Address", "KILOMETRE")

    assert (record(app), app.contract.read_text()) == before


def test_new_field_shares_the_locked_type_of_its_class(locked):
    locked(model(home=model("Address", city=str)))
    place = model("Place", city=str)
    text = record(locked(model(work=(place | None, None), home=place)))
    assert "Address home = 1;\n  Address work = 2;" in text
    assert "Place" not in text


def types_of(text, *fields):
    """Each field's type, where the text first declares it."""
    return [re.search(rf"(\w+) {field} = ", text)[1] for field in fields]


def test_fields_that_become_one_class_keep_their_types_and_a_new_one_takes_the_first(
    shared, tmp_path
):
    def recorded(**fields):
        return record(app_in(tmp_path, echo(model(**fields)), shared_types=shared))

    recorded(work=model("Office", city=str, road=str), home=model("House", road=str, city=str))
    place = model("Place", city=str, road=str)

    text = recorded(away=place, home=place, work=place)

    # The first by number, whatever the order of the names or of the declarations.
    assert types_of(text, "work", "home", "away") == ["Office", "House", "Office"]
    assert re.search(r"message House \{[^}]* road = 1;", text)
    assert re.search(r"message Office \{[^}]* road = 2;", text)


def test_fields_that_part_ways_keep_their_numbers_and_the_first_keeps_the_name(shared, tmp_path):
    def recorded(**fields):
        return record(app_in(tmp_path, echo(model(**fields)), shared_types=shared))

    place = model("Place", city=str, road=str)
    recorded(work=place, home=place)

    text = recorded(
        home=model("House", road=str, city=str), work=model("Office", road=str, city=str)
    )

    assert types_of(text, "work", "home") == ["Place", "House"]
    assert re.search(r"message House \{[^}]* city = 1;[^}]* road = 2;", text)


def test_new_field_cannot_take_a_name_from_a_deeper_locked_one(shared, tmp_path):
    def recorded(**fields):
        return record(app_in(tmp_path, echo(model(**fields)), shared_types=shared))

    recorded(box=model("Box", old=model("Item", a=int)))
    text = recorded(new=model("Item", b=str), box=model("Box", old=model("Part", a=int)))
    assert types_of(text, "old", "new") == ["Item", "TestItem" if shared else "Item2"]


def test_tool_that_comes_back_has_its_old_numbers(locked, tmp_path):
    locked(model(a=int, b=int))
    assert "Echo" not in record(app_in(tmp_path))
    assert "int64 a = 1;" in record(locked(model(b=int, a=int)))


@pytest.mark.parametrize(
    ("before", "after"),
    [(int | None, int), (list[int] | None, list[int]), (list[int | None], list[int])],
)
def test_output_that_is_no_longer_null_keeps_its_type(before, after, tmp_path):
    def declarations(annotation):
        text = record(app_in(tmp_path, echo(model(), annotation)))
        return [line for line in text.splitlines() if "//" not in line]

    assert declarations(before) == declarations(after)


def changes(tmp_path, side, before, after):
    def app(annotation):
        edited = model(x=annotation)
        return app_in(tmp_path, echo(edited, model()) if side == "input" else echo(model(), edited))

    record_lock(app(before))
    return breaking(app(after))


BREAKING_INPUTS = [
    (model(), model(a=int), "x.a is new and required"),
    (list[model(a=(int, 0))], list[model()], "x[].a was removed"),
    ((int, 0), int, "x became required"),
    ((int | None, 0), (int, 0), "x no longer takes null"),
    (list[int | None], list[int], "x[] no longer takes null"),
    (int, str, "x changed type from int64 to string"),
    (int, list[int], "x changed type from int64 to a list of int64"),
    (str, UUID, "x changed format from any text to uuid"),
    (limited(int, le=10), limited(int, le=5), "maximum is 5 and was 10"),
    (limited(int, ge=0), limited(int, gt=0), "exclusiveMinimum is 0 and was not set"),
    (int | None, limited(int | None, ge=1), "minimum is 1"),
    (str, limited(str, pattern="^a"), 'pattern is "^a"'),
    (limited(int, multiple_of=2), limited(int, multiple_of=4), "multipleOf is 4"),
    (list[str], limited(list[str], max_length=3), "maxItems is 3"),
    (list[str], list[limited(str, min_length=1)], "minLength is 1"),
    (limited(Decimal, le=10), limited(Decimal, le=Decimal("9.5")), "maximum"),
    (Decimal, limited(Decimal, decimal_places=2), "maxDecimalPlaces is 2"),
    (limited(date, ge=date(2020, 1, 1)), limited(date, ge=date(2021, 1, 1)), "minimum"),
    (dict[str, int], dict[Literal["a"], int], "propertyNames"),
    (dict[str, int], dict[int, int], "propertyNames"),
    (dict[str, int], dict[limited(str, pattern="^a"), int], "keyPattern"),
    (Literal[1, 2], Literal[1], "enum is [1]"),
    (Literal["a", "b"], Literal["a"], "x lost the value 'b'"),
    (Cat | Dog | Fish, Cat | Dog, "x.fish was removed"),
    (Open, model(), "x.extra_json was removed"),
    (Any, int | str, "x may refuse JSON that it took"),
    (tuple[int, Cat], tuple[int, model(kind=Literal["cat"], a=int)], "may refuse JSON"),
    (tuple[int, int], tuple[int, limited(int, gt=0)], "may refuse JSON"),
    (
        model(a=Cat, b=Cat),
        model(a=Cat, b=model("Lion", kind=Literal["cat"], mane=(bool, True))),
        "x.b no longer shares the type Cat",
    ),
]
BREAKING_OUTPUTS = [
    (int, int | None, "x became optional"),
    (Cat, Cat | None, "x became optional"),
    (Whole, Partial, "x.a became optional"),
    (list[int], list[int] | None, "x changed type"),
    (model(a=int), model(), "x.a was removed"),
    (date, str, "x changed format from date to any text"),
    (Literal["a", "b"], Literal["a"], "x lost the value 'b'"),
    (int | str, int | str | bool, "x may hold JSON of a new shape"),
]
SAFE_INPUTS = [
    (model(), model(a=(int, 0))),
    (int, (int, 0)),
    ((int, 0), (int | None, 5)),
    ((int | None, 5), (int | None, None)),
    ((list[int] | None, None), (list[int] | None, [])),
    (list[int], (list[int], [])),
    (UUID, str),
    (limited(int, le=5), limited(int, le=10)),
    (limited(int, gt=0), limited(int, ge=0)),
    (limited(int, multiple_of=4), limited(int, multiple_of=2)),
    (limited(Decimal, le=9), limited(Decimal, le=Decimal("10.5"))),
    (limited(str, max_length=1), str),
    (Literal["a"], Literal["b", "a"]),
    (Cat | Dog, Fish | Dog | Cat),
    (int | str, str | bool | int),
    (int | str, Any),
    (tuple[int, Cat], tuple[int, model(kind=Literal["cat"], a=(int, 0))]),
]
SAFE_OUTPUTS = [
    (model(), model(a=int)),
    (int, (int, 0)),
    (int | None, int),
    (str, date),
    (limited(int, le=10), limited(int, le=5)),
    (Literal["a"], Literal["a", "b"]),
    (int | str | bool, int | str),
    (tuple[int, Cat], tuple[int, model(kind=Literal["cat"], a=int)]),
]


@pytest.mark.parametrize(
    ("side", "before", "after", "named"),
    [("input", *c) for c in BREAKING_INPUTS] + [("output", *c) for c in BREAKING_OUTPUTS],
)
def test_breaking_change_is_named(side, before, after, named, tmp_path):
    [change] = changes(tmp_path, side, before, after)
    assert change.startswith(f"echo: the {side} x")
    assert named in change


@pytest.mark.parametrize(
    ("side", "before", "after"),
    [("input", *c) for c in SAFE_INPUTS] + [("output", *c) for c in SAFE_OUTPUTS],
)
def test_safe_change_is_not_reported(side, before, after, tmp_path):
    assert changes(tmp_path, side, before, after) == []


def test_removed_tool_and_renamed_app_are_breaking(locked):
    assert breaking(App("other", contract=locked(model()).contract)) == [
        "The app was renamed, so the package test.v1 became other.v1.",
        "The tool echo was removed.",
    ]
