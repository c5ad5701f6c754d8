"""The functions and constants that an expression may name."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cmp_to_key
from typing import Any

from toolwire_tools.calculator import numbers
from toolwire_tools.calculator.numbers import Number, approximate, not_real, sign
from toolwire_tools.messages import refusal

_ONE = Fraction(1)
_HALF = Fraction(1, 2)
_by_value = cmp_to_key(lambda x, y: sign(numbers.subtract(x, y)))  # type: ignore[arg-type]


def _formula(formula: Callable[[Any, Any], Any]) -> Callable[[Number], Number]:
    return lambda x: approximate(formula, x)


_sin = _formula(lambda iv, x: iv.sin(x))
_cos = _formula(lambda iv, x: iv.cos(x))
_cosh = _formula(lambda iv, x: (numbers.bounded_exp(iv, abs(x)) + iv.exp(-abs(x))) / 2)


def _sqrt(x: Number) -> Number:
    if sign(x) < 0:
        raise not_real("The square root of a negative number")
    if isinstance(x, Fraction):
        root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
        if root * root == x:
            return root
    return approximate(lambda iv, value: iv.sqrt(value), x)


def _cbrt(x: Number) -> Number:
    return numbers.multiply(Fraction(sign(x)), numbers.power(numbers.absolute(x), _ONE / 3))


def _round(x: Number, digits: Number = Fraction(0)) -> Number:
    """Halves go away from zero, as on paper."""
    scale = numbers.power(Fraction(10), Fraction(_whole(digits, "The digits of round")))
    steps = numbers.floor(numbers.add(numbers.multiply(numbers.absolute(x), scale), _HALF))
    return numbers.divide(numbers.multiply(Fraction(sign(x)), steps), scale)


def _ln(x: Number) -> Number:
    if sign(x) <= 0:
        raise not_real("The logarithm of zero or of a negative number")
    return approximate(lambda iv, value: iv.log(value), x)


def _log(x: Number, base: Number | None = None) -> Number:
    if base is None:
        raise refusal(
            "EXPRESSION_INVALID", "log(x) is ambiguous. Write ln(x), log10(x) or log(x, base)."
        )
    if base == 1:
        raise not_real("A logarithm to the base 1")
    return numbers.divide(_ln(x), _ln(base))


def _tan(x: Number) -> Number:
    if not sign(cosine := _cos(x)):
        raise not_real("The tangent of an odd multiple of pi/2")
    return numbers.divide(_sin(x), cosine)


def _atan2(y: Number, x: Number) -> Number:
    if not sign(y):
        return CONSTANTS["pi"]() if sign(x) < 0 else y
    return approximate(lambda iv, a, b: iv.atan2(a, b), y, x)


def _other_side(x: Number) -> Number:
    """Of a right triangle whose hypotenuse is 1."""
    square = numbers.multiply(numbers.subtract(_ONE, x), numbers.add(_ONE, x))
    if sign(square) < 0:
        raise not_real("The asin or acos of a number outside -1 to 1")
    return _sqrt(square)


def _tanh(x: Number) -> Number:
    if abs(numbers.bounds(x)[0]) > numbers.MAX_DIGITS:  # It is 1 to every working digit.
        return Fraction(sign(x))
    return approximate(lambda iv, value: 1 - 2 / (iv.exp(2 * value) + 1), x)


def _factorial(x: Number) -> Number:
    if (n := _whole(x, "The argument of factorial")) < 0:
        raise not_real("The factorial of a negative number")
    if n > numbers.MAX_DIGITS:
        raise numbers.out_of_range(large=True)
    return numbers.multiply(Fraction(math.factorial(n)), _ONE)


def _whole(x: Number, what: str) -> int:
    if not isinstance(x, Fraction) or x.denominator != 1:
        raise refusal("EXPRESSION_INVALID", f"{what} must be a whole number.")
    return x.numerator


CONSTANTS: dict[str, Callable[[], Number]] = {
    "pi": lambda: approximate(lambda iv: +iv.pi),
    "e": lambda: approximate(lambda iv: +iv.e),
    "tau": lambda: approximate(lambda iv: 2 * iv.pi),
}

# A function's signature says how many arguments it takes, and is shown when a call does not fit.
FUNCTIONS: dict[str, Callable[..., Number]] = {
    "sqrt": _sqrt,
    "cbrt": _cbrt,
    "pow": numbers.power,
    "abs": numbers.absolute,
    "round": _round,
    "floor": numbers.floor,
    "ceil": lambda x: numbers.negate(numbers.floor(numbers.negate(x))),
    "min": lambda x, *others: min(x, x, *others, key=_by_value),
    "max": lambda x, *others: max(x, x, *others, key=_by_value),
    "factorial": _factorial,
    "exp": _formula(numbers.bounded_exp),
    "ln": _ln,
    "log": _log,
    "log2": lambda x: _log(x, Fraction(2)),
    "log10": lambda x: _log(x, Fraction(10)),
    "sin": _sin,
    "cos": _cos,
    "tan": _tan,
    "asin": lambda x: _atan2(x, _other_side(x)),
    "acos": lambda x: _atan2(_other_side(x), x),
    "atan": lambda x: _atan2(x, _ONE),
    "atan2": _atan2,
    "sinh": lambda x: numbers.multiply(_cosh(x), _tanh(x)),
    "cosh": _cosh,
    "tanh": _tanh,
    "radians": _formula(lambda iv, x: x * iv.pi / 180),
    "degrees": _formula(lambda iv, x: x * 180 / iv.pi),
}
