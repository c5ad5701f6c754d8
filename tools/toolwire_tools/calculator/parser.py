"""Reads an expression by recursive descent, and works out its value on the way."""

import inspect
import re
from typing import NamedTuple

from toolwire import ToolError
from toolwire_tools.calculator import numbers
from toolwire_tools.calculator.functions import CONSTANTS, FUNCTIONS
from toolwire_tools.calculator.numbers import Number
from toolwire_tools.messages import quote, refusal

_MAX_DEPTH = 100
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[A-Za-z][A-Za-z0-9_]*|[πτ])"
    r"|(?P<sign>\*\*|\S)"
)
# One character for one, so that positions stay true.
_PASTED = str.maketrans(
    dict.fromkeys("\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}\N{DOT OPERATOR}\N{ASTERISK OPERATOR}", "*")
    | dict.fromkeys("\N{DIVISION SIGN}\N{DIVISION SLASH}\N{FRACTION SLASH}", "/")
    | dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-")
    | dict.fromkeys("\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}", " ")
)
_SPELLINGS = {"**": "^", "π": "pi", "τ": "tau"}
_SUMS = {"+": numbers.add, "-": numbers.subtract}
_PRODUCTS = {"*": numbers.multiply, "/": numbers.divide, "%": numbers.remainder}

_COMMAS = (
    "A comma only separates a function's arguments. Write numbers with no thousands separators "
    "and with a decimal point, such as 1000.5."
)
_PERCENT = "% is the remainder, as in 7 % 3. For 15 percent, write 0.15."
_ADVICE = {
    ",": _COMMAS,
    "%": _PERCENT,
    "!": "Write factorial(n).",
    "°": "Write radians(x) for an angle in degrees.",
    "√": "Write sqrt(x).",
    "=": "Give an expression, not an equation.",
    **dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹", "Write a power with ^."),
    **dict.fromkeys("$€£¥", "Leave out currency signs."),
    **dict.fromkeys("[]{}", "Group with ( and )."),
}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def evaluate(expression: str) -> Number:
    expression = expression.translate(_PASTED)
    if not expression.strip():
        raise _invalid("The expression is blank. Give one such as 2 * (3 + 4).")
    _refuse_ambiguity(expression)
    return _Parser(expression).whole()


def _refuse_ambiguity(expression: str) -> None:
    """These would parse, as something that their writer probably did not mean."""
    if found := re.search(r"\d%\s+[-+]", expression):
        raise _invalid(f"The % at position {found.start() + 2} looks like a percentage. {_PERCENT}")
    # max(1,200) has two arguments, but max(1,000) and max(1,200, 900) hold grouped digits.
    grouped = r"\d,\d{3}(?!\d)" if re.search(r",\s", expression) else r"\d,0\d\d(?!\d)"
    if found := re.search(grouped, expression):
        raise _invalid(
            f"The comma at position {found.start() + 2} seems to split a number. {_COMMAS} "
            "Put a space after a comma between arguments."
        )


class _Parser:
    def __init__(self, expression: str) -> None:
        self._tokens = [
            _Token(str(m.lastgroup), _SPELLINGS.get(m[0], m[0].lower()), m.start())
            for m in _TOKEN.finditer(expression)
        ]
        self._tokens.append(_Token("end", "", len(expression)))
        self._index = 0
        self._depth = 0

    def whole(self) -> Number:
        value = self._sum()
        if self._next.kind != "end":
            raise self._unexpected("an operator")
        return value

    def _sum(self) -> Number:
        value = self._product()
        while sign := self._take(*_SUMS):
            value = _SUMS[sign](value, self._product())
        return value

    def _product(self) -> Number:
        value = self._signed()
        while sign := self._take(*_PRODUCTS):
            value = _PRODUCTS[sign](value, self._signed())
        return value

    def _signed(self) -> Number:
        """Every cycle of the grammar passes through here, so this bounds the recursion."""
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise _invalid(f"The expression is nested more than {_MAX_DEPTH} levels deep.")
        if sign := self._take("+", "-"):
            value = numbers.negate(self._signed()) if sign == "-" else self._signed()
        else:
            value = self._atom()
            if self._take("^"):
                value = numbers.power(value, self._signed())
        self._depth -= 1
        return value

    def _atom(self) -> Number:
        token = self._next
        if self._take("("):
            value = self._sum()
            self._expect(")")
            return value
        if token.kind not in ("number", "name"):
            raise self._unexpected("a number")
        self._index += 1
        if token.kind == "number":
            return numbers.from_text(token.text)
        return CONSTANTS[token.text]() if token.text in CONSTANTS else self._call(token)

    def _call(self, name: _Token) -> Number:
        if (function := FUNCTIONS.get(name.text)) is None:
            raise _invalid(
                f"Unknown name {quote(name.text)} at position {name.start + 1}. "
                f"Constants: {', '.join(CONSTANTS)}. Functions: {', '.join(FUNCTIONS)}."
            )
        self._expect("(")
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        self._expect(")")
        signature = inspect.signature(function)
        try:
            signature.bind(*arguments)
        except TypeError:
            usage = f"{name.text}({', '.join(signature.parameters)})"
            raise _invalid(f"Wrong number of arguments ({len(arguments)}) for {usage}.") from None
        return function(*arguments)

    @property
    def _next(self) -> _Token:
        return self._tokens[self._index]

    def _take(self, *signs: str) -> str | None:
        if (text := self._next.text) not in signs:
            return None
        self._index += 1
        return text

    def _expect(self, sign: str) -> None:
        if not self._take(sign):
            raise self._unexpected(repr(sign))

    def _unexpected(self, wanted: str) -> ToolError:
        token, before = self._next, self._tokens[self._index - 1]
        advice = _ADVICE.get(token.text, _PERCENT if before.text == "%" else "")
        if before.text in FUNCTIONS:
            advice = f"Write {before.text}(x)."
        elif token.kind == before.kind == "number":
            advice = "Write a number with no spaces or thousands separators."
        elif token.kind in ("number", "name") or token.text == "(":
            advice = "Write * to multiply, and leave out units."
        found = "the end" if token.kind == "end" else quote(token.text)
        message = f"Expected {wanted} at position {token.start + 1}, but found {found}. {advice}"
        return _invalid(message.rstrip())


def _invalid(message: str) -> ToolError:
    return refusal("EXPRESSION_INVALID", message)
