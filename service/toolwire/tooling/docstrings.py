"""Takes the parameters out of a docstring in Google's, NumPy's or Sphinx's style.

docstring_parser reads each entry. The cutting is done here, because the library can only write a
docstring anew, and would lose the sections and paragraphs that it does not know.
"""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from docstring_parser import ParseError, Style, parse

_TITLE = r"(?i:(?:Keyword |Other )?(?:Args|Arguments|Parameters|Params))"
_INDENTED = r"(?:[ \t]+.*\n|\n(?=\n*[ \t]))*"
_ENTRY = re.compile(rf"^\S.*\n{_INDENTED}", re.MULTILINE)
_SECTIONS = {
    # As the first line of a docstring, the title has lost the indent of its entries.
    Style.GOOGLE: re.compile(
        rf"^{_TITLE}:[ \t]*\n"
        rf"(?P<entries>(?:\*{{0,2}}\w+(?: \(.*\))?: .*\n|[ \t]+.*\n|\n(?=\n*[ \t]))+)",
        re.MULTILINE,
    ),
    Style.NUMPYDOC: re.compile(
        rf"^{_TITLE}[ \t]*\n-{{3,}}[ \t]*\n"
        rf"(?P<entries>(?:\n*[*\w]+(?:, *[*\w]+)*(?: *:.*)?\n(?!-{{3}}){_INDENTED})+)",
        re.MULTILINE,
    ),
    Style.REST: re.compile(
        rf"^(?P<entries>:(?:param|parameter|arg|argument|key|keyword|type) .*\n{_INDENTED})",
        re.MULTILINE,
    ),
}
_HEADINGS = {Style.GOOGLE: "Args:\n", Style.NUMPYDOC: "Parameters\n----------\n", Style.REST: ""}
# The library takes a type before a name only if it is one word.
_SPHINX_TYPE = re.compile(r"(?<=^:param )[^:]* (?=\w+:)")


class Docstring(NamedTuple):
    description: str
    parameters: dict[str, str]


def read_docstring(text: str) -> Docstring:
    """The description is all the rest of the text, as it was written."""
    text += "\n"
    parameters: dict[str, str] = {}
    for style, section in _SECTIONS.items():
        for match in section.finditer(text):
            for entry in _ENTRY.findall(textwrap.dedent(match["entries"])):
                parameters |= dict(_described_by(entry, style))
        text, cuts = section.subn("", text)
        text = re.sub(r"\n{3,}", "\n\n", text) if cuts else text
    return Docstring(text.strip(), parameters)


def _described_by(entry: str, style: Style) -> Iterator[tuple[str, str]]:
    entry = textwrap.indent(entry, "    ") if style is Style.GOOGLE else _SPHINX_TYPE.sub("", entry)
    with suppress(ParseError):  # One odd entry costs only its own description.
        for parameter in parse(f"\n{_HEADINGS[style]}{entry}", style).params:
            if description := (parameter.description or "").strip():
                yield from ((name.strip(), description) for name in parameter.arg_name.split(","))
