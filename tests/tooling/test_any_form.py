"""Each seed writes a module from a signature, an annotation and some containers around it.

If every part is one that Toolwire serves, a value must come back whole on both paths. If any part
is not, start-up must refuse the tool.
"""

import json
import random
import re
from typing import NamedTuple

import pytest
from google.protobuf.json_format import MessageToDict

from tests.support import problems_of
from tests.support.typed import TypedClient

SEEDS = range(120)


class Form(NamedTuple):
    """In a container, {T} is the inner type, {V} the inner value and {N} a new name."""

    type: str
    value: str
    definition: str = ""
    is_sound: bool = True
    is_hashable: bool = True


LEAVES = [
    Form("int", "2**53 + 1"),
    Form("str", "'São \"Paulo\" 🙂'"),
    Form("float", "0.1"),
    Form("bool", "True"),
    Form("bytes", "b'abc'"),
    Form("Decimal", "Decimal('0.12345678901234567890')"),
    Form("date", "date(2031, 2, 3)"),
    Form("time", "time(9, 30)"),
    Form("datetime", "datetime(2031, 2, 3, 4, 5, 6, 7, UTC)"),
    Form("timedelta", "timedelta(seconds=1.5)"),
    Form("UUID", "UUID(int=7)"),
    Form("Path", "Path('a/b')"),
    Form("Literal['a', 'b']", "'b'"),
    Form("Annotated[int, Field(gt=0)]", "3"),
    Form("Colour", "Colour.dark", "Colour = Enum('Colour', {{'red': 'r', 'dark': 'dark blue'}})"),
    Form("Id", "Id(4)", "Id = NewType('Id', int)"),
    Form("Any", "'free'"),
    Form("Pool", "Pool()", is_sound=False),
    Form("Annotated[str, Depends(str)]", "''", is_sound=False),
    Form("Annotated[str, Header()]", "''", is_sound=False),
    Form("list[Inject[Pool]]", "()", is_sound=False),
    Form("ForwardRef('Nowhere')", "0", is_sound=False),
]
BODY = ":\n    inner_part: {T}"
CONTAINERS = [
    Form("list[{T}]", "[{V}, {V}]", is_hashable=False),
    Form("Sequence[{T}]", "[{V}]", is_hashable=False),
    Form("deque[{T}]", "deque([{V}])", is_hashable=False),
    Form("set[{T}]", "{{{V}}}", is_hashable=False),
    Form("frozenset[{T}]", "frozenset([{V}])"),
    Form("tuple[{T}, ...]", "({V},)"),
    Form("tuple[{T}, int]", "({V}, 1)"),
    Form("dict[str, {T}]", "{{'Some-Key': {V}}}", is_hashable=False),
    Form("Mapping[int, {T}]", "{{1: {V}}}", is_hashable=False),
    Form("Optional[{T}]", "{V}"),
    Form("Union[{T}, Other]", "{V}"),
    Form("Annotated[{T}, 'note']", "{V}"),
    Form("{N}", "{V}", "{N} = TypeAliasType('{N}', {T})"),
    Form("Many[{T}]", "[{V}]", is_hashable=False),
    Form("Box[{T}]", "Box[{T}](item={V})", is_hashable=False),
    Form("{N}", "{N}(inner_part={V})", "class {N}(BaseModel)" + BODY, is_hashable=False),
    Form("{N}", "{N}(inner_part={V})", "class {N}(TypedDict)" + BODY, is_hashable=False),
    Form("{N}", "{N}({V})", "class {N}(NamedTuple)" + BODY),
    Form("{N}", "{N}({V})", "@dataclass(frozen=True)\nclass {N}" + BODY),
]
# Each defines `echo`. {P} is the parameter under test, and {B} the rest of the function.
METHOD = "class Desk:\n    {0}\n    def echo({1}{{P}}){{B}}\n"
SIGNATURES = {
    "def echo({P}){B}": True,
    "async def echo({P}){B}": True,
    "def echo(*, {P}, other: int = 1){B}": True,
    "def echo({P}, pool: Inject[Pool], context: ToolContext){B}": True,
    "def echo(who: Principal, {P}, *args, **keywords){B}": True,
    "@logged\nasync def echo({P}){B}": True,
    "def echo(pool, {P}, region){B}\necho = partial(echo, Pool(), region='eu')": True,
    METHOD.format("", "self, ") + "echo = Desk().echo": True,
    METHOD.format("", "self, ") + "echo = Desk.echo; app.provide(Desk)": True,
    METHOD.format("@classmethod", "cls, ") + "echo = Desk.echo": True,
    METHOD.format("@staticmethod", "") + "echo = Desk.echo": True,
    METHOD.format("", "self, ") + "    __call__ = echo\necho = Desk()": True,
    "def echo({P}, /){B}": False,
    "def echo({P}, untyped){B}": False,
    "def echo({P}, tenant: str = Depends(str)){B}": False,
    METHOD.format("", "self, ") + "echo = Desk.echo": False,
}
MODULE = """{future}
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import partial, wraps
from pathlib import Path
from typing import *
from uuid import UUID
from fastapi import Depends, Header
from pydantic import BaseModel, Field
from typing_extensions import TypeAliasType, TypedDict
from toolwire import *

Item = TypeVar("Item")
Many = TypeAliasType("Many", list[Item], type_params=(Item,))
class Box(BaseModel, Generic[Item], arbitrary_types_allowed=True): item: Item
class Other(BaseModel): other: int
class Pool: pass
def logged(function): return wraps(function)(lambda *a, **k: function(*a, **k))

app, seen = App("test"), []
app.provide(Pool)
{definitions}
@dataclass
class Holder:
    value: {form.type}
def sample(): return {form.value}
def held() -> Holder: return Holder(sample())
def bare() -> {annotation}: return sample()
{signature}
for name in ("echo", "held", "bare"):
    app.tools.append(tool(globals()[name], name=name, description=name))
"""


def write(seed):
    """Returns a module's source, and whether it must serve."""
    rng = random.Random(seed)
    form = rng.choice([leaf for leaf in LEAVES if leaf.is_sound or rng.random() < 0.5])
    definitions = [form.definition.format()]
    for depth in range(rng.randrange(4)):
        # pydantic itself refuses to define a model around a type that it does not know.
        outer = rng.choice(
            [
                each
                for each in CONTAINERS
                if (form.is_hashable or "set[" not in each.type)
                and (form.is_sound or "BaseModel" not in each.definition)
            ]
        )
        parts = {"T": form.type, "V": form.value, "N": f"Level{depth}"}
        definitions.append(outer.definition.format(**parts))
        is_hashable = form.is_hashable and outer.is_hashable
        form = Form(*(text.format(**parts) for text in outer[:3]), form.is_sound, is_hashable)
    annotation = rng.choice([form.type, repr(form.type)])
    template, is_sound = rng.choice(list(SIGNATURES.items()))
    body = " -> Holder: return seen.append(value) or Holder(value)"
    source = MODULE.format(
        future=rng.choice(["", "from __future__ import annotations"]),
        definitions="\n".join(definitions),
        form=form,
        annotation=annotation,
        signature=template.format(P=f"value: {annotation}", B=body),
    )
    return source, is_sound and form.is_sound


def as_dict(message):
    return MessageToDict(message, use_integers_for_enums=True)


@pytest.mark.parametrize("seed", SEEDS)
async def test_tool_round_trips_a_value_on_both_paths_or_is_refused(seed, module, serve):
    source, is_sound = write(seed)
    written = module(source)
    if not is_sound:
        assert re.search("echo|Desk", str(problems_of(written.app))), source
        return
    generic = await serve(written.app)
    typed = await TypedClient.reflect(generic.server.address)
    as_json, as_message = await generic.invoke("held"), as_dict(await typed.call("Held"))
    # A sole model parameter is the input itself.
    fields = json.loads((await generic.get_tool("echo")).input_schema_json)["properties"]
    arguments = [each if "value" in fields else each["value"] for each in (as_json, as_message)]

    assert await generic.invoke("echo", arguments[0]) == as_json, source
    assert as_dict(await typed.call("Echo", arguments[1])) == as_message, source
    assert written.seen == [written.sample()] * 2, source
    assert await generic.invoke("bare") in (as_json["value"], {"result": as_json["value"]}), source
    assert as_dict(await typed.call("Bare")), source


def test_seeds_reach_both_outcomes():
    assert 0.5 < sum(write(seed)[1] for seed in SEEDS) / len(SEEDS) < 0.8
