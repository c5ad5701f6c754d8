"""Spells out what tells names apart, so that none in protobuf suggests another in JSON."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum

from toolwire.contract import names

_SIGNS = {
    **{"+": "plus", "-": "minus", "<": "less", ">": "greater", "=": "equal", "!": "not"},
    **{"*": "star", "#": "hash", "%": "percent", "&": "and", "|": "or", "$": "dollar", "@": "at"},
    **{".": "dot", "/": "slash", "_": "underscore"},
}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+|.", re.DOTALL)
# What a value means something else without: an operator, a sign, or a character beyond ASCII.
_MEANINGFUL = re.compile(r"[+<>=!*#%&|$@~^]|(?<!\w)-(?! )|(?<=\w)-(?!\w)|(?<!\w)\.(?=\d)|[^ -~]")
_INNER_UNDERSCORE = re.compile(r"(?<=[^\W_])_(?=[^\W_])")
_HYPHEN = re.compile(r"(?<=\w)-(?=[A-Za-z])")


class _Detail(IntEnum):
    """What is spelt out. Each includes those before it."""

    SIGNS = 0
    PUNCTUATION = 1
    CASE = 2
    UNDERSCORES = 3


def distinct(texts: Sequence[str], *, are_values: bool = False) -> list[str]:
    """What to name each after: the text itself, unless its name would pass for another's.

    A value's signs are always spelt out, since "-date" is not "date" even where that is no value.
    """
    alike = defaultdict[str, list[str]](list)
    for text in dict.fromkeys(texts):
        alike[_folded(text)].append(text)
    spelt: dict[str, str] = {}
    for group in alike.values():
        spelt |= dict(zip(group, _told_apart(group, are_values), strict=True))
    if all(spelt[text] == text for text in texts) and len(spelt) == len(texts):
        return list(texts)
    # A text that needs no spelling out keeps its name from one that is spelt the same.
    taken, result = names.Namespace(), list(texts)
    siblings = Siblings(spelt.values())
    for index, text in sorted(enumerate(texts), key=lambda pair: pair[1] != spelt[pair[1]]):
        options = siblings.unlike(names.candidates(spelt[text], separator="_"), spelt[text])
        result[index] = taken.claim_all(options, lambda name: [_folded(name)])
    return result


class Siblings:
    """The usual names of a message's fields, an enum's values, or a service's methods."""

    def __init__(self, usual: Iterable[str]) -> None:
        self._usual = set(map(_folded, usual))

    def unlike(self, options: Iterable[str], own: str) -> Iterator[str]:
        """The options, less those that a number or a suffix makes into the name of another."""
        mine = _folded(own)
        return (
            each for each in options if _folded(each) == mine or _folded(each) not in self._usual
        )


def _folded(text: str) -> str:
    return "".join(names.words(text))


def _told_apart(group: list[str], are_values: bool) -> list[str]:
    if len(group) == 1:
        [text] = group
        if not are_values:
            return group
        if _MEANINGFUL.search(plain := _unaccented(text)):
            return [_spelt_out(plain, _Detail.SIGNS)]
        return [plain if names.words(plain) else _spelt_out(text, _Detail.PUNCTUATION)]
    # An enum's names are all capitals, so there lower case needs a word too.
    lowered = [text.lower() for text in group] if are_values else []
    for detail in (_Detail.PUNCTUATION, _Detail.CASE, _Detail.UNDERSCORES):
        spelt = [_spelt_out(text, detail, lowered.count(text.lower()) > 1) for text in group]
        if len(set(map(_folded, spelt))) == len(group):
            break
    return spelt


def _unaccented(text: str) -> str:
    plain = (each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each))
    return "".join(plain).replace("ß", "ss")


def _spelt_out(text: str, detail: _Detail, marks_lower_case: bool = False) -> str:
    words = []
    for token in _TOKEN.finditer(text):
        part, at = token[0], token.start()
        if part.isascii() and part.isalnum():
            if detail >= _Detail.CASE and part != part.lower():
                words.append("upper" if part.isupper() else "capital")
            elif detail >= _Detail.CASE and part.islower() and marks_lower_case:
                words.append("lower")
            words.append(part.lower())
        elif detail == _Detail.SIGNS:
            words += [_sign(part)] if _MEANINGFUL.match(text, at) else []
        elif detail == _Detail.UNDERSCORES or not _INNER_UNDERSCORE.match(text, at):
            words.append("dash" if _HYPHEN.match(text, at) else _sign(part))
    return "_".join(words) or "empty"


def _sign(character: str) -> str:
    code = f"u{ord(character):04x}"
    if character.isalpha():
        return code
    return _SIGNS.get(character) or "_".join(names.words(unicodedata.name(character, code)))
