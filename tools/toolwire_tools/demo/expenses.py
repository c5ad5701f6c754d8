"""A blocking tool with an injected database."""

from datetime import date
from decimal import Decimal

from pydantic import BaseModel, Field

from toolwire import Tool, ToolContext, tool
from toolwire_tools.demo.ledger import CATEGORIES, DEPARTMENTS, Ledger

_SEARCH = """
SELECT day, name AS employee, department, category, description, cents
FROM expenses JOIN staff ON staff.id = staff_id
WHERE (:year IS NULL OR CAST(strftime('%Y', day) AS INTEGER) = :year)
  AND (:month IS NULL OR CAST(strftime('%m', day) AS INTEGER) = :month)
  AND (:employee IS NULL OR instr(fold(name), fold(:employee)))
  AND (:department IS NULL OR fold(department) = fold(:department))
  AND (:category IS NULL OR category = fold(:category))
ORDER BY day
"""


class ExpenseFilter(BaseModel):
    year: int | None = Field(default=None, ge=1, le=9999)
    month: int | None = Field(default=None, ge=1, le=12, description="From 1 to 12.")
    employee: str | None = Field(default=None, description="A name, or part of one.")
    department: str | None = Field(default=None, description=f"One of {', '.join(DEPARTMENTS)}.")
    category: str | None = Field(default=None, description=f"One of {', '.join(CATEGORIES)}.")


class Expense(BaseModel):
    day: date
    employee: str
    department: str
    category: str
    description: str
    amount: Decimal = Field(description="In euros.")


class ExpenseReport(BaseModel):
    rows: list[Expense]
    count: int
    total: Decimal = Field(description="In euros.")


@tool(
    name="expense_search",
    description="Finds and totals the expenses of an invented company. Every filter is optional.",
    read_only=True,
)
class ExpenseSearchTool(Tool[ExpenseFilter, ExpenseReport]):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def execute(self, input: ExpenseFilter, context: ToolContext) -> ExpenseReport:
        context.report_progress("Searching the ledger")
        found = self._ledger.query(_SEARCH, input.model_dump())
        rows = [Expense(amount=Decimal(row.pop("cents")).scaleb(-2), **row) for row in found]
        total = sum((row.amount for row in rows), Decimal("0.00"))
        return ExpenseReport(rows=rows, count=len(rows), total=total)
