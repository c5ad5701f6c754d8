"""Each kind of narrowing is found, and its opposite passes. The examples are real source code."""

import sys
import types

import pytest

from tests.released import interface
from tests.released.compare import losses
from tests.released.python_names import Describer

IMPORTS = """
from abc import ABC, abstractmethod
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import *
from typer import Option, Typer
from pydantic import AliasChoices, Field
from pydantic_settings import BaseSettings
"""


@pytest.fixture
def compare(monkeypatch, tmp_path):
    def describe(source, module_name):
        module = types.ModuleType(module_name)
        monkeypatch.setitem(sys.modules, module_name, module)
        exec(IMPORTS + source, vars(module))
        if hasattr(module, "commands"):
            return interface.describe_commands(module.commands)
        if hasattr(module, "Settings"):
            return interface.describe_settings(module.Settings)
        return Describer({"lib": module}, "shelf", {"lib.Built": lambda cls: cls()}).describe()

    def compare(before, after):
        # The code moves to another module each time, which must never count.
        interface.write(describe(before, "shelf.old"), tmp_path / "record")
        return losses(interface.read(tmp_path / "record"), describe(after, "shelf.new"))

    return compare


def f(parameters):
    return f"def f({parameters}): ..."


def cls(*lines, head="class C"):
    return "\n  ".join([f"{head}:", *(lines or ["pass"])]) + "\n"


def data(*fields):
    return "@dataclass\n" + cls(*fields)


def built(statement):
    return cls(f"def __init__(self): {statement}", head="class Built")


def keywords(*lines):
    return cls(*lines, head="class _K(TypedDict, total=False)") + f("**options: Unpack[_K]")


def command(parameters, name="go"):
    return (
        "commands = Typer(add_completion=False)\n"
        "commands.command('other')(lambda: None)\n"
        f"@commands.command({name!r})\n{f(parameters)}"
    )


def setting(*lines, prefix="T_"):
    return cls(*lines, head=f"class Settings(BaseSettings, env_prefix={prefix!r})")


PARENT = cls(head="class P(Exception)")
METHOD = "def m(self): ..."
ABSTRACT = ("@abstractmethod", METHOD)

# The wide form, the narrow form, and what is said of a change from the first to the second.
NARROWINGS = [
    (f(""), "", "lib.f is gone"),
    (cls(METHOD), cls(), "lib.C.m is gone"),
    (cls("def __enter__(self): ..."), cls(), "lib.C.__enter__ is gone"),
    (cls("@property", METHOD), cls(), "lib.C.m is gone"),
    (cls(METHOD, head="class _B") + cls(head="class C(_B)"), cls(), "lib.C.m is gone"),
    (built("self.a = 1"), built("pass"), "lib.Built.a is gone"),
    (data("a: int", "b: int = 0"), data("a: int"), "lib.C.b is gone"),
    (PARENT + cls(head="class C(P)"), PARENT + cls(head="class C(Exception)"), "lost P from its"),
    (cls(head="class C(KeyError)"), cls(head="class C(Exception)"), "lost KeyError from its bases"),
    (cls(METHOD), cls(*ABSTRACT), "lib.C.m became required"),
    (f("a, b=1"), f("a"), "lib.f(b) is gone"),
    (f("a"), f("*, a"), "lib.f(a) changed its position from 0 to none"),
    (f("a"), f("a, /"), "lib.f(a) can no longer be passed by name"),
    (f("a=1"), f("a"), "lib.f(a) became required"),
    (f("*a"), f(""), "lib.f(*) is gone"),
    (f("**a"), f(""), "lib.f(**) is gone"),
    (f("a: Literal['x', 'y']"), f("a: Literal['x']"), "no longer accepts 'y'"),
    (f("a: str"), f("a: Literal['x']"), "no longer accepts str"),
    (f("a: 'int | None'"), f("a: int"), "no longer accepts None"),
    (f("a: float"), f("a: int"), "no longer accepts float"),
    (f("a: object"), f("a: int"), "no longer accepts Any"),
    (f("a: Iterable[int]"), f("a: list[int]"), "no longer accepts Iterable[int]"),
    (f("a: list[int | str]"), f("a: list[int]"), "no longer accepts list[str]"),
    (f("a: dict[str, Any]"), f("a: dict[str, int]"), "no longer accepts dict[str, Any]"),
    (
        PARENT + cls(head="class C(P)") + f("a: P"),
        PARENT + cls(head="class C(P)") + f("a: C"),
        "no longer accepts P",
    ),
    ("__all__ = ['U']; U = int | str | None", "__all__ = ['U']; U = int | str", "accepts None"),
    (keywords("a: int", "b: int"), keywords("a: int"), "lib.f(b) is gone"),
    (keywords("a: int | None"), keywords("a: int"), "no longer accepts None"),
    (keywords("a: int"), keywords("a: Required[int]"), "lib.f(a) became required"),
    (command("a: int = 1"), command(""), "command go --a is gone"),
    (command("a: int = Option(1, '--a', '-a')"), command("a: int = 1"), "command go -a is gone"),
    (command("a: int = 1"), command("a: int = Option()"), "command go --a became required"),
    (command("a: int = Option(1, envvar='A')"), command("a: int = 1"), "lost A from its variables"),
    (command("a: str"), command("a: int"), "command go <1> no longer accepts Any"),
    (command("a: int = 1"), command("a: int = Option(1, max=9)"), "has a lower upper bound"),
    (command("a: list[str] = Option()"), command("a: str = Option()"), "no longer be repeated"),
    (setting("a: int = 1", "b: int = 1"), setting("a: int = 1"), "settings b is gone"),
    (setting("a: int = 1"), setting("a: int"), "settings a became required"),
    (setting("a: Literal['x', 'y']"), setting("a: Literal['x']"), "no longer accepts 'y'"),
    (setting("a: int = Field(ge=0)"), setting("a: int = Field(ge=1)"), "higher lower bound"),
    (setting("a: float = Field(ge=0)"), setting("a: float = Field(gt=0)"), "higher lower bound"),
    (setting("a: int = Field(le=9)"), setting("a: int = Field(lt=9)"), "lower upper bound"),
    (setting("a: int | None"), setting("a: int | None = Field(le=9)"), "lower upper bound"),
    (
        setting("a: int = Field(validation_alias=AliasChoices('T_A', 'B'))"),
        setting("a: int"),
        "lost B from its variables",
    ),
]

# Changes whose opposite is no widening.
OTHER_CHANGES = [
    (f("a"), f("b"), "lib.f(a) is gone"),
    (f("a"), f("a, b"), "lib.f(b) is new and required"),
    (f("a, b"), f("b, a"), "lib.f(a) changed its position from 0 to 1"),
    (f("a=1"), f("a=2"), "changed its default from 1 to 2"),
    (f("a=0"), f("a=False"), "changed its default from 0 to False"),
    (data("a: list = field(default_factory=list)"), data("a: list = (1,)"), "from [] to [1]"),
    (data("a: int = 0") + f("c=C(1)"), data("a: int = 0") + f("c=C(2)"), "C(a=1) to C(a=2)"),
    (cls(), cls("def __init__(self, a): ..."), "lib.C(a) is new and required"),
    (cls(), cls(*ABSTRACT), "lib.C.m is new and required"),
    (f(""), "async " + f(""), "changed its kind from function to async function"),
    (
        "@contextmanager\ndef f() -> Iterator[int]: yield",
        "@asynccontextmanager\nasync def f() -> AsyncIterator[int]: yield",
        "changed its kind from function to function for async with",
    ),
    (cls("@property", METHOD), cls(METHOD), "changed its kind from attribute to function"),
    (command(""), command("", name="start"), "command go is gone"),
    (command(""), command("a: str"), "command go <1> is new and required"),
    (command("a: int = 1"), command("a: int = 2"), "changed its default from 1 to 2"),
    (command("a: bool = False"), command("a: str = ''"), "changed its kind from flag to option"),
    (setting("a: int = 1"), setting("a: int = 2"), "changed its default from 1 to 2"),
    (setting("a: int = 1"), setting("a: int = 1", "b: int"), "settings b is new and required"),
    (setting("a: int = 1"), setting("a: int = 1", prefix="U_"), "lost T_A from its variables"),
]

HARMLESS = [
    ("", cls("def __init__(self, a): ...", *ABSTRACT)),
    (cls(METHOD, head="class _B") + cls(head="class C(_B)"), cls(METHOD)),
    (cls(METHOD), cls(METHOD, head="class _B") + cls(head="class C(_B)")),
    (built("self.a = 1"), cls("a = property(lambda self: 1)", head="class Built")),
    ("async " + f(""), "def f() -> Awaitable[int]: ..."),
    (f("a: Optional[List[int]] = None"), f("a: 'None | list[int]' = None")),
    (f("a: float = 60"), f("a: float = 60.0")),
    (cls(head="class _A") + f("a: _A"), cls(head="class _B") + f("a: _B")),
    (keywords("a: int"), f("*, a: int = 0")),
    (data("a: int = 0") + f("c=C(1)"), data("a: int = 0", "b: int = 0") + f("c=C(1)")),
    (command("a: str"), command("renamed: str")),
    (command("a: int = 1"), command("renamed: int = Option(1, '--a')")),
]


@pytest.mark.parametrize(
    ("before", "after", "said"),
    NARROWINGS + OTHER_CHANGES,
    ids=[c[2] for c in NARROWINGS + OTHER_CHANGES],
)
def test_narrowing_is_reported(before, after, said, compare):
    assert said in "\n".join(compare(before, after))


@pytest.mark.parametrize(("wide", "narrow", "_"), NARROWINGS, ids=[c[2] for c in NARROWINGS])
def test_widening_passes(wide, narrow, _, compare):
    assert compare(narrow, wide) == []


@pytest.mark.parametrize(("before", "after"), HARMLESS, ids=range(len(HARMLESS)))
def test_change_that_no_user_sees_passes(before, after, compare):
    assert compare(before, after) == []


def test_members_of_a_lost_class_are_not_listed_too(compare):
    assert compare(cls("def m(self, a): ..."), "") == ["lib.C is gone."]
