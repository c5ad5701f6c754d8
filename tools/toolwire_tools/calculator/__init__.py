"""The `calculator` tool."""

from pydantic import BaseModel, Field

from toolwire import Tool, ToolContext, tool
from toolwire_tools.calculator.functions import FUNCTIONS
from toolwire_tools.calculator.numbers import to_text
from toolwire_tools.calculator.parser import evaluate


class CalculatorInput(BaseModel):
    expression: str = Field(
        max_length=1000,
        description="Such as (2^10 + 1) / sqrt(2). Write numbers with no thousands separators.",
    )


class CalculatorOutput(BaseModel):
    result: str = Field(description="Exact where it can be, else to 20 significant digits.")
    text: str = Field(description="The expression and its result, such as 2^10 + 1 = 1025.")


@tool(
    name="calculator",
    description=(
        "Evaluates an arithmetic expression. It knows + - * / ^, % (remainder), parentheses, "
        f"pi, e, tau and the functions {', '.join(FUNCTIONS)}. Angles are in radians."
    ),
    read_only=True,
)
class CalculatorTool(Tool[CalculatorInput, CalculatorOutput]):
    def execute(self, input: CalculatorInput, context: ToolContext) -> CalculatorOutput:
        expression = input.expression.strip().removesuffix("=").rstrip()
        result = to_text(evaluate(expression))
        return CalculatorOutput(result=result, text=f"{expression} = {result}")
