"""Arithmetic on exact fractions, and on narrow intervals for values that no fraction equals.

An interval carries its own rounding error. That is how `sin(pi)` is known to be 0, and how a
result whose digits were lost is refused instead of printed.
"""

import math
import operator
import threading
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from functools import cache
from typing import Any

from toolwire import ToolError
from toolwire_tools.messages import refusal

MAX_DIGITS = 4000
_SHOWN_DIGITS = 20
_WORKING_DIGITS = 1200
_LIMIT = 10**MAX_DIGITS
_NEGLIGIBLE = Fraction(1, 10**100)

# mpmath fills its caches of constants with no lock of its own.
_mpmath_lock = threading.Lock()


@dataclass(frozen=True)
class Interval:
    """Bounds on a value. They agree to more digits than are shown, so they share a sign."""

    low: Fraction
    high: Fraction


Number = Fraction | Interval


def bounds(x: Number) -> tuple[Fraction, Fraction]:
    return (x, x) if isinstance(x, Fraction) else (x.low, x.high)


def sign(x: Number) -> int:
    low = bounds(x)[0]
    return (low > 0) - (low < 0)


def from_text(literal: str) -> Number:
    mantissa, _, exponent = literal.lower().partition("e")
    if not Decimal(mantissa):
        return Fraction(0)
    if abs(int(exponent or 0)) > 2 * MAX_DIGITS:
        raise out_of_range(large=int(exponent) > 0)
    return _checked(Fraction(Decimal(literal)))


def to_text(x: Number) -> str:
    value = bounds(x)[0]
    terms = Decimal(value.numerator), Decimal(value.denominator)
    context = Context(prec=MAX_DIGITS)
    decimal = context.divide(*terms)
    if isinstance(x, Fraction) and not context.flags[Inexact]:
        return format(decimal, "f" if decimal.adjusted() >= -_SHOWN_DIGITS else "e")
    context = Context(prec=_SHOWN_DIGITS)
    rounded = context.divide(*terms).normalize(context)
    return format(rounded, "f" if abs(rounded.adjusted()) < _SHOWN_DIGITS else "e")


def negate(x: Number) -> Number:
    return -x if isinstance(x, Fraction) else Interval(-x.high, -x.low)


def absolute(x: Number) -> Number:
    return negate(x) if sign(x) < 0 else x


def add(x: Number, y: Number) -> Number:
    return _combine(operator.add, x, y)


def subtract(x: Number, y: Number) -> Number:
    return _combine(operator.sub, x, y)


def multiply(x: Number, y: Number) -> Number:
    return _combine(operator.mul, x, y)


def divide(x: Number, y: Number) -> Number:
    if not sign(y):
        raise refusal("DIVISION_BY_ZERO", "Division by zero has no result.")
    return _combine(operator.truediv, x, y)


def remainder(x: Number, y: Number) -> Number:
    if isinstance(x, Fraction) and isinstance(y, Fraction) and y:
        return _checked(x % y)
    return subtract(x, multiply(y, floor(divide(x, y))))


def floor(x: Number) -> Number:
    low, high = map(math.floor, bounds(x))
    if low != high:
        raise _precision_lost()
    return Fraction(low)


def power(base: Number, exponent: Number) -> Number:
    if not sign(base):
        return divide(Fraction(1), base) if sign(exponent) < 0 else Fraction(not sign(exponent))
    if isinstance(exponent, Fraction) and exponent.denominator == 1:
        if isinstance(base, Fraction):
            size = max(abs(base.numerator), base.denominator).bit_length() - 1
            if size * abs(exponent) <= _LIMIT.bit_length():
                return _checked(base**exponent.numerator)
        if sign(base) < 0:
            magnitude = power(negate(base), exponent)
            return negate(magnitude) if exponent.numerator % 2 else magnitude
    if sign(base) < 0:
        raise not_real("A negative number to a fractional power", " For a cube root, use cbrt.")
    return approximate(lambda iv, x, y: bounded_exp(iv, y * iv.log(x)), base, exponent)


def bounded_exp(iv: Any, x: Any) -> Any:
    """Checks the size first, because 9^9^9 would take minutes to write out."""
    if abs(x).b > math.log(_LIMIT) + 1:
        raise out_of_range(large=bool(x.b > 0))
    return iv.exp(x)


def approximate(formula: Callable[..., Any], *arguments: Number) -> Number:
    """Calls `formula` with mpmath's interval context, and the arguments as its intervals."""
    with _mpmath_lock:
        iv = _interval_context()
        ends = ([iv.mpf(end.numerator) / end.denominator for end in bounds(x)] for x in arguments)
        result = formula(iv, *(iv.mpf([low.a, high.b]) for low, high in ends))
        low, high = _exactly(result.a), _exactly(result.b)
    return _settled(low, high)


def not_real(what: str, advice: str = "") -> ToolError:
    return refusal("RESULT_NOT_REAL", f"{what} is not a real number.{advice}")


def out_of_range(*, large: bool) -> ToolError:
    limit = f"large: the limit is {MAX_DIGITS} digits" if large else f"small: below 1e-{MAX_DIGITS}"
    return refusal("RESULT_OUT_OF_RANGE", f"A value is too {limit}. Work with its logarithm.")


@cache
def _interval_context() -> Any:
    from mpmath import MPIntervalContext  # type: ignore[import-untyped]

    context = MPIntervalContext()
    context.dps = _WORKING_DIGITS
    return context


@cache
def _real_context() -> Any:
    """It has the intervals' precision, so it holds their ends with no rounding."""
    from mpmath import MPContext

    context = MPContext()
    context.dps = _WORKING_DIGITS
    return context


def _exactly(end: Any) -> Fraction:
    """The fraction that one end of an mpmath interval equals."""
    mp = _real_context()
    value = mp.mpf(end)
    if mp.isinf(value) or mp.isnan(value):
        raise _precision_lost()
    mantissa, exponent = mp.frexp(value)
    return int(mp.ldexp(mantissa, mp.prec)) * Fraction(2) ** int(exponent - mp.prec)


def _combine(operation: Callable[[Any, Any], Any], x: Number, y: Number) -> Number:
    if isinstance(x, Fraction) and isinstance(y, Fraction):
        return _checked(operation(x, y))
    return approximate(lambda _, a, b: operation(a, b), x, y)


def _checked(x: Fraction) -> Number:
    """A fraction whose terms grow too long, such as 1.0001^100000, goes on as an interval."""
    _require_in_range(x)
    if max(abs(x.numerator), x.denominator) <= _LIMIT:
        return x
    return approximate(lambda _, value: value, x)


def _settled(low: Fraction, high: Fraction) -> Number:
    """Bounds that close in on a simple fraction are taken to mean that fraction."""
    if high - low < _NEGLIGIBLE and low <= (simple := low.limit_denominator(10**30)) <= high:
        _require_in_range(simple)
        return simple
    if (high - low) * 10 ** (_SHOWN_DIGITS + 5) > abs(low):
        raise _precision_lost()
    _require_in_range(low)
    return Interval(low, high)


def _require_in_range(x: Fraction) -> None:
    if abs(x) >= _LIMIT or 0 < abs(x) * _LIMIT < 1:
        raise out_of_range(large=abs(x) > 1)


def _precision_lost() -> ToolError:
    return refusal(
        "PRECISION_LOST",
        f"The result needs more than {_WORKING_DIGITS} digits of working. Simplify the expression.",
    )
