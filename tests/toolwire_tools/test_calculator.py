import math
import operator
import random
from fractions import Fraction

import pytest
import pytest_asyncio

from tests.toolwire_tools.loopback import failure
from toolwire import App
from toolwire.testing import TestClient
from toolwire_client import ToolExecutionFailed
from toolwire_tools import CalculatorTool
from toolwire_tools.calculator.functions import FUNCTIONS

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client():
    async with TestClient(App("test", tools=[CalculatorTool])) as client:
        yield client


async def result(client, expression):
    return (await client.invoke("calculator", {"expression": expression}))["result"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2^100", "1267650600228229401496703205376"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2 ** -1", "0.5"),
        ("(-2)^-3", "-0.125"),
        ("--+3", "3"),
        ("0^0", "1"),
        ("-0.0", "0"),
        ("-7 % 3", "2"),
        ("7%-3", "-2"),
        ("1.5E3 + .5 + 1. + 007", "1508.5"),
        ("0e999999999999", "0"),
        ("1e-300", "1e-300"),
        ("6 \N{MULTIPLICATION SIGN} 7 ÷ 2 \N{MINUS SIGN}\N{NO-BREAK SPACE}1 =", "20"),
        ("1/3", "0.33333333333333333333"),
        ("1/3 * 3", "1"),
        ("10^30 / 3", "3.3333333333333333333e+29"),
        ("π", "3.1415926535897932385"),
        ("TAU / Pi", "2"),
        ("e", "2.7182818284590452354"),
        ("sqrt(2)", "1.4142135623730950488"),
        ("floor(sqrt(2)^2)", "2"),
        ("sqrt(2^200)", "1267650600228229401496703205376"),
        ("8^(1/3) + cbrt(-27) + cbrt(0)", "-1"),
        ("sin(pi)", "0"),
        ("round(sin(radians(30)))", "1"),
        ("degrees(acos(-1)) + degrees(asin(1)) + atan2(0, 0)", "270"),
        ("ceil(log10(1000)) + log(8, 2) + ln(e)", "7"),
        ("exp(1e-100) - 1", "1e-100"),
        ("sin(1e22)", "-0.85220084976718880177"),
        ("tau % pi", "0"),
        ("round(2.5) + round(-0.5)", "2"),
        ("round(2.675, 2)", "2.68"),
        ("round(1250, -2)", "1300"),
        ("min(3,pi) + max(1,200) + max(5)", "208"),
        ("factorial(20)", "2432902008176640000"),
        ("(1 + 1e-30)^1e30", "2.7182818284590452354"),
        ("(-1)^(10^100 + 1)", "-1"),
        ("tanh(-1e9)", "-1"),
        pytest.param("2^13000", str(2**13000), id="2^13000"),
        pytest.param("(" * 99 + "1" + ")" * 99, "1", id="nested"),
    ],
)
async def test_results(client, expression, expected):
    assert await result(client, expression) == expected


@pytest.mark.parametrize(
    ("expression", "reason", "words"),
    [
        ("1 / 0", "DIVISION_BY_ZERO", "zero"),
        ("1 % 0", "DIVISION_BY_ZERO", "zero"),
        ("0^-1", "DIVISION_BY_ZERO", "zero"),
        ("1 / sin(pi)", "DIVISION_BY_ZERO", "zero"),
        ("sqrt(-1)", "RESULT_NOT_REAL", "square root"),
        ("(-8)^(1/3)", "RESULT_NOT_REAL", "cbrt"),
        ("ln(0)", "RESULT_NOT_REAL", "logarithm"),
        ("tan(pi/2)", "RESULT_NOT_REAL", "tangent"),
        ("asin(1.1)", "RESULT_NOT_REAL", "-1 to 1"),
        ("9^9^9", "RESULT_OUT_OF_RANGE", "too large"),
        ("9^-9^9", "RESULT_OUT_OF_RANGE", "too small"),
        ("1e999999999999", "RESULT_OUT_OF_RANGE", "too large"),
        ("10^3999 * 10", "RESULT_OUT_OF_RANGE", "too large"),
        ("sinh(1e3000)", "RESULT_OUT_OF_RANGE", "too large"),
        ("cosh(-1e9)", "RESULT_OUT_OF_RANGE", "too large"),
        ("factorial(1e9)", "RESULT_OUT_OF_RANGE", "too large"),
        ("sin(pi * 1e3000)", "PRECISION_LOST", "digits"),
        ("1,000 + 1", "EXPRESSION_INVALID", "thousands"),
        ("1,5 + 1", "EXPRESSION_INVALID", "decimal point"),
        ("1 000", "EXPRESSION_INVALID", "thousands"),
        ("max(1,000)", "EXPRESSION_INVALID", "thousands"),
        ("max(1,200, 900)", "EXPRESSION_INVALID", "thousands"),
        ("200 + 10% - 5", "EXPRESSION_INVALID", "0.15"),
        ("15% * 200", "EXPRESSION_INVALID", "0.15"),
        ("2pi", "EXPRESSION_INVALID", "Write * to multiply"),
        ("2²", "EXPRESSION_INVALID", "with ^"),
        ("log(100)", "EXPRESSION_INVALID", "log10"),
        ("sqrt 4", "EXPRESSION_INVALID", "sqrt(x)"),
        ("sqrt(1, 2)", "EXPRESSION_INVALID", "sqrt(x)"),
        ("round(1, 0.5)", "EXPRESSION_INVALID", "whole"),
        ("(1 + 2", "EXPRESSION_INVALID", "')' at position 7"),
        ("open(1)", "EXPRESSION_INVALID", "Unknown name 'open'"),
        (" ", "EXPRESSION_INVALID", "blank"),
        pytest.param("(" * 1000, "EXPRESSION_INVALID", "nested", id="parentheses"),
        pytest.param("-" * 999 + "1", "EXPRESSION_INVALID", "nested", id="signs"),
    ],
)
async def test_errors_name_their_cause(client, expression, reason, words):
    error = await failure(client, "calculator", expression=expression)
    assert error.reason == reason
    assert words in error.message


@pytest.mark.parametrize(
    "name",
    [
        *("sqrt", "cbrt", "exp", "log2", "log10", "radians"),
        *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    ],
)
async def test_functions_agree_with_the_c_library(client, name):
    for x in (1e-9, 0.25, 0.9, *(() if name in ("sqrt", "log2", "log10") else (-0.7, 0))):
        expected = pytest.approx(getattr(math, name)(x), rel=1e-14, abs=0)
        assert float(await result(client, f"{name}({x})")) == expected


OPERATORS = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
    "%": (2, operator.mod),
}


def random_expression(rng, depth):
    """Its text, with only the parentheses it needs; its precedence; a function for its value."""

    def operand(precedence):
        text, own, value = random_expression(rng, depth - 1)
        return text if own >= precedence else f"({text})", value

    if depth == 0 or rng.random() < 0.1:
        text = rng.choice(["{0}", "{0}.{1}", "{0}e-{2}", "0.{1}E+{2}"]).format(
            rng.randrange(20), rng.randrange(1000), rng.randrange(8)
        )
        return text, 5, lambda: Fraction(text)
    sign = rng.choice([*OPERATORS, "^", "negate"])
    if sign == "negate":
        text, value = operand(3)
        return f"-{text}", 3, lambda: -value()
    if sign == "^":
        (text, value), exponent = operand(5), rng.randint(-3, 3)
        return f"{text}^{exponent}", 4, lambda: value() ** exponent
    precedence, apply = OPERATORS[sign]
    (left, x), (right, y) = operand(precedence), operand(precedence + 1)
    return f"{left} {sign} {right}", precedence, lambda: apply(x(), y())


async def test_random_expressions_agree_with_exact_fractions(client):
    rng, seen = random.Random(1), set()
    for _ in range(600):
        text, _, value = random_expression(rng, 4)
        try:
            expected = value()
        except ZeroDivisionError:
            error = await failure(client, "calculator", expression=text)
            assert error.reason == "DIVISION_BY_ZERO", text
            seen.add("undefined")
            continue
        terminates = 10**3000 % expected.denominator == 0
        tolerance = 0 if terminates else abs(expected) / 10**19
        assert abs(Fraction(await result(client, text)) - expected) <= tolerance, text
        seen.add(terminates)
    assert seen == {True, False, "undefined"}


async def test_extreme_operands_give_a_result_or_a_specific_error(client):
    rng = random.Random(2)
    operands = ["0", "1", "-1", "pi", "-e", "1e3999", "-1e3999", "1e-3999", "(1+1e-3999)", "9000"]
    calls = [name for name in FUNCTIONS if name not in ("pow", "log", "atan2")]
    for _ in range(150):
        x, y = rng.choices(operands, k=2)
        text = f"{rng.choice(calls)}(({x}) {rng.choice('+-*/%^')} {y})"
        try:
            Fraction(await result(client, text))
        except ToolExecutionFailed as error:
            assert error.reason != "TOOL_EXECUTION_FAILED", text  # noqa: PT017
