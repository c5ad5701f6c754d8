"""Finds what a user of one record's interface would lose with another's.

A record maps each public name to its facts. A fact that is left out is false or has no limit.

    kind         Such as class, function, async function or flag. It may not change.
    default      It may not change.
    position     Where a positional parameter stands. It may not change.
    answer       What a route answers. It may not change.
    keyword      A parameter can be passed by name.
    repeats      An option can be given more than once.
    required     A caller must pass it, or a subclass must define it.
    accepts      The types and literal values that it takes.
    bases        A class's public parents, at any depth.
    variables    The environment variables that set it.
    from, above  Its lower bound, with or without that number itself.
    to, below    Its upper bound, likewise.
"""

import ast
import builtins
import collections.abc
import math
import re


def losses(old, new):
    """One sentence for each thing that is gone or narrower."""
    parents = {name.split(".")[-1]: f["bases"] for name, f in new.items() if "bases" in f}
    found = []
    for name, facts in old.items():
        if name in new:
            found += [f"{name} {loss}." for loss in _narrowings(facts, new[name], parents)]
        elif _owner(name) in new or _owner(name) not in old:
            found.append(f"{name} is gone.")
    for name, facts in new.items():
        if name not in old and _owner(name) in old and facts.get("required"):
            found.append(f"{name} is new and required.")
    return found


def _owner(name):
    """`a.b` for `a.b.c` and for `a.b(c)`, and `a b` for `a b --c`."""
    return re.sub(r"(\(.*\)|[. ][^. (]+)$", "", name, count=1)


def _narrowings(old, new, parents):
    for fact in ("kind", "default", "position", "answer"):
        if fact in old and old[fact] != new.get(fact):
            yield f"changed its {fact} from {old[fact]} to {new.get(fact, 'none')}"
    if old.get("keyword") and not new.get("keyword"):
        yield "can no longer be passed by name"
    if old.get("repeats") and not new.get("repeats"):
        yield "can no longer be repeated"
    if new.get("required") and not old.get("required"):
        yield "became required"
    for fact in ("bases", "variables"):
        for item in old.get(fact, ()):
            if item not in new.get(fact, ()):
                yield f"lost {item} from its {fact}"
    accepted = [_parse(option) for option in new.get("accepts", ())]
    for option in old.get("accepts", ()):
        if not any(_covers(wide, _parse(option), parents) for wide in accepted):
            yield f"no longer accepts {option}"
    if _floor(new) > _floor(old):
        yield "has a higher lower bound"
    if _ceiling(new) < _ceiling(old):
        yield "has a lower upper bound"


def _floor(facts):
    return (facts["above"], 1) if "above" in facts else (facts.get("from", -math.inf), 0)


def _ceiling(facts):
    return (facts["below"], -1) if "below" in facts else (facts.get("to", math.inf), 0)


def _parse(text):
    return ast.parse(text, mode="eval").body


def _covers(wide, narrow, parents):
    """Whether every value of the type `narrow` is also one of `wide`."""
    if ast.dump(wide) == ast.dump(narrow):
        return True
    if isinstance(wide, ast.Constant | ast.UnaryOp):
        return False
    (outer, outer_items), (inner, inner_items) = _split(wide), _split(narrow)
    # Nobody could name a private class, so any type may take its place.
    if outer == "Any" or inner == "Private":
        return True
    if not _is_subclass(inner, outer, parents):
        return False
    if outer_items and not inner_items:
        return False
    return all(_covers(*pair, parents) for pair in zip(outer_items, inner_items, strict=False))


def _split(node):
    """A type's name and its arguments. A literal gives the name of its class."""
    match node:
        case ast.Name(name):
            return name, []
        case ast.Subscript(ast.Name(name), ast.Tuple(items)):
            return name, items
        case ast.Subscript(ast.Name(name), item):
            return name, [item]
    return type(ast.literal_eval(node)).__name__, []


def _is_subclass(inner, outer, parents):
    standard = vars(builtins) | vars(collections.abc)
    if inner in standard and outer in standard:
        return issubclass(standard[inner], standard[outer]) or (inner, outer) == ("int", "float")
    return inner == outer or outer in parents.get(inner, ())
