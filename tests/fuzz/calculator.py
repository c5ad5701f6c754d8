"""The `calculator` tool. An input is an expression."""

from decimal import Decimal

from toolwire import ToolError
from toolwire_tools.calculator import CalculatorInput, CalculatorTool
from toolwire_tools.calculator.functions import FUNCTIONS

SEEDS = [
    "-(2^10 + 1.5e-3) ** 2 / 7 % 3 ÷ π =".encode(),
    b"max(1, e, tau) + log(8, 2) + round(pi, 3) + atan2(-1, 1e-3999) + pow(1.0001, 1e5)",
    b"1,000 + 10% - 5!",
    b"<3<(>>9^9^9<3<)>>",
    b"<4<#/7+>>1e3999",
    *(f"{name}(2/3)".encode() for name in FUNCTIONS),
]
MAX_BYTES = 1000
# Each irrational step is worked to 1,200 digits, in a thread.
SECONDS = 15

REASONS = (
    "EXPRESSION_INVALID",
    "DIVISION_BY_ZERO",
    "RESULT_NOT_REAL",
    "RESULT_OUT_OF_RANGE",
    "PRECISION_LOST",
)


def check(data):
    input = CalculatorInput(expression=data.decode(errors="replace"))
    try:
        result = Decimal(CalculatorTool().execute(input, None).result)
    except ToolError as error:
        if error.reason not in REASONS:
            raise
    else:
        assert not result or Decimal("1e-4000") <= abs(result) <= Decimal("1e4000")
