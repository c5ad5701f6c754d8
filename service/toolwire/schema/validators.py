"""Rebuilds a type's validator, so that what an input costs is in line with its size.

pydantic tries every member of a union in full, which doubles the work at each level of a recursive
one. It also gathers every fault, and never lets another thread run. The rebuilt validator accepts
the same inputs, and makes the same values of them.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator, core_schema

from toolwire.schema.clock import tick

Node = dict[str, Any]

# The keys of a core schema under which there are further schemas.
_INNER = {
    *("schema", "items_schema", "keys_schema", "values_schema", "extras_schema"),
    *("json_schema", "python_schema", "lax_schema", "strict_schema", "arguments_schema"),
    *("choices", "steps", "fields", "definitions"),
}
_ARRAYS = {"list", "tuple", "set", "frozenset", "deque"}
_COLLECTIONS = {*_ARRAYS, "dict", "frozendict", "ordered-dict", "counter"}
_SCALARS = {
    *("none", "bool", "int", "float", "str", "bytes", "decimal", "uuid", "literal", "enum"),
    *("date", "time", "datetime", "timedelta"),
}
_RECORDS = {"model", "dataclass", "typed-dict"}
_FIELDS = {"model-fields", "dataclass-args", "typed-dict"}
_VALIDATORS = ("function-before", "function-after", "function-wrap")
# In the path of a fault, a step ends here. What follows only tells routes apart.
NO_STEP = "\0"


def rebuilt(schema: Any, *, for_large_inputs: bool) -> SchemaValidator | None:
    """None if nothing would change.

    For large inputs, a collection stops at its first bad item, and lets other threads run.
    """
    is_shared = schema["type"] == "definitions"
    rewriter = _Rewriter(schema["definitions"] if is_shared else [], for_large_inputs)
    root = rewriter.rewrite(top := schema["schema"] if is_shared else schema)
    definitions = [rewriter.rewrite(each) for each in rewriter.originals.values()]
    if not rewriter.has_changed:
        return None
    whole = core_schema.definitions_schema(root, definitions + rewriter.members)
    config = rewriter.under(top, _VALIDATORS).get("config")
    # Or each model within would keep the validator that its class already has.
    return SchemaValidator(whole, config, _use_prebuilt=False)


class _Member(NamedTuple):
    """What is known of a union's member, without running it."""

    label: str
    takes: frozenset[type] = frozenset({dict, list})
    # Each required field's names, and the values that a key may have.
    required: tuple[tuple[str, ...], ...] = ()
    tags: dict[str, list[Any]] = {}  # noqa: RUF012


class _Rewriter:
    def __init__(self, definitions: list[Node], for_large_inputs: bool) -> None:
        self.originals = {each["ref"]: each for each in definitions}
        self.members: list[Any] = []
        self.has_changed = False
        self._is_large = for_large_inputs
        self._aliases_open: set[str] = set()

    def rewrite(self, node: Any) -> Any:
        if isinstance(node, str):  # A field's name, or the label beside a union's member.
            return node
        if isinstance(node, list | tuple):
            return type(node)(map(self.rewrite, node))
        if node.get("type") == "definition-ref":
            return self._reference(node)
        new = dict(node)
        for key in node.keys() & _INNER:
            is_named = key in ("choices", "fields") and isinstance(node[key], dict)
            new[key] = (
                {name: self.rewrite(each) for name, each in node[key].items()}
                if is_named
                else self.rewrite(node[key])
            )
        kind = node.get("type")
        if kind == "union":
            return self._union(new, [self._describe(each) for each in node["choices"]])
        if self._is_large and kind in _COLLECTIONS:
            self.has_changed = new["fail_fast"] = True
        elif self._is_large and kind in _RECORDS:
            # Python hands the interpreter to another thread only while it runs Python code.
            self.has_changed, ref = True, new.pop("ref", None)
            return core_schema.no_info_after_validator_function(_same, new, ref=ref)
        return new

    def _reference(self, node: Node) -> Any:
        """An alias is written out where it stands, since a model's config holds only within it."""
        name = node["schema_ref"]
        if name in self._aliases_open or self.under(node, _VALIDATORS)["type"] in _RECORDS:
            return node
        self._aliases_open.add(name)
        written_out = self.rewrite({k: v for k, v in self.originals[name].items() if k != "ref"})
        self._aliases_open.remove(name)
        return written_out

    def _union(self, node: Node, members: list[_Member]) -> Any:
        """Goes straight to the one member that can fit. If several can, the clock runs."""
        if all(sum(kind in each.takes for each in members) < 2 for kind in (dict, list)):
            return node
        self.has_changed, ref = True, node.pop("ref", None)
        routes: dict[str, Any] = {}
        timed: list[Any] = []
        for member, choice in zip(members, node["choices"], strict=True):
            inner = choice[0] if isinstance(choice, tuple) else choice
            if inner["type"] in _RECORDS:
                # It is used twice, and a copy for each would double with every level of unions.
                self.members.append(inner | {"ref": (name := f"member {len(self.members)}")})
                inner = core_schema.definition_reference_schema(name)
            routes[f"{member.label}{NO_STEP}{len(timed)}"] = inner
            gate = core_schema.tagged_union_schema({NO_STEP: inner}, _timed)
            timed.append((gate if member.takes else inner, member.label))
        choose = _chooser(members, list(routes))
        routes[NO_STEP] = node | {"choices": timed}
        for key in {key for member in members for key in member.tags}:
            known = {tag: core_schema.any_schema() for m in members for tag in m.tags.get(key, ())}
            routes[NO_STEP + key] = core_schema.tagged_union_schema(known, key)  # type: ignore[arg-type]
        return core_schema.tagged_union_schema(routes, choose, ref=ref)

    def _describe(self, node: Any) -> _Member:
        if isinstance(node, tuple):
            return self._describe(node[0])._replace(label=node[1])
        node = self.under(node, ("function-after", "nullable"))
        kind = node["type"]
        label = getattr(node.get("cls"), "__name__", kind)
        if kind in _SCALARS:
            return _Member(label, frozenset())
        if kind in _COLLECTIONS:
            return _Member(label, frozenset({list if kind in _ARRAYS else dict}))
        record = node["schema"] if kind in ("model", "dataclass") else node
        # A validator or an __init__ that sees the raw value may make anything fit.
        if node.get("custom_init") or record["type"] not in _FIELDS:
            return _Member(label)
        fields = record["fields"]
        named = fields.items() if isinstance(fields, dict) else ((f["name"], f) for f in fields)
        required, tags = [], {}
        for name, field in named:
            alias, inner = field.get("validation_alias", name), field["schema"]
            if not isinstance(alias, str) or "on_error" in inner or not field.get("init", True):
                continue
            if inner["type"] != "default" and field.get("required", record.get("total", True)):
                required.append((alias, name))
            inner = self.under(inner, ("default",))
            choices = inner["expected"] if inner["type"] == "literal" else [None]
            is_read = alias == name or node.get("config", {}).get("validate_by_alias", True)
            if is_read and all(isinstance(each, str | int) for each in choices):
                tags[alias] = choices
        return _Member(label, frozenset({dict}), tuple(required), tags)

    def under(self, node: Node, wrappers: tuple[str, ...]) -> Node:
        if node["type"] == "definition-ref":
            return self.under(self.originals[node["schema_ref"]], wrappers)
        return self.under(node["schema"], wrappers) if node["type"] in wrappers else node


def _same(value: Any) -> Any:
    return value


def _timed(_: Any) -> str:
    tick()
    return NO_STEP


def _chooser(members: list[_Member], routes: list[str]) -> Callable[[Any], str]:
    takers = {index for index, each in enumerate(members) if dict in each.takes}
    # For each key that is some member's tag, who is left by each value, and by any other.
    untagged, by_tag = {}, {}
    for key in dict.fromkeys(key for each in members for key in each.tags):
        untagged[key] = {i for i in takers if key not in members[i].tags}
        by_tag[key] = {
            tag: untagged[key] | {i for i in takers if tag in members[i].tags.get(key, ())}
            for each in members
            for tag in each.tags.get(key, ())
        }

    names = frozenset(name for each in members for pair in each.required for name in pair)

    @lru_cache(maxsize=256)
    def complete_with(keys: frozenset[str]) -> set[int]:
        return {i for i in takers if all(a in keys or b in keys for a, b in members[i].required)}

    def choose(value: Any) -> str:
        if type(value) is not dict:
            return NO_STEP
        left = takers
        for key, leaves in by_tag.items():
            if type(tag := value.get(key)) in (str, int):
                if not (fitting := leaves.get(tag, untagged[key])):
                    return NO_STEP + key
                left = left & fitting
        if len(left) > 1:
            left = left & complete_with(names.intersection(value))
        return routes[min(left)] if len(left) == 1 else NO_STEP

    return choose
