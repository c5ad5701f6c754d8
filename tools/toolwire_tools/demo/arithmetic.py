"""Finds the arithmetic in a question, for the offline model."""

import re
from collections.abc import Iterator

from toolwire_tools.calculator.functions import CONSTANTS, FUNCTIONS

_MAX_QUESTION = 500  # The patterns below take quadratic time on a long run of digits.
_NUMBER = r"\d+(?:[.,]\d+)*"
_REWRITES = {
    # Quoted text and dates hold no sums.
    r'"[^"]*"|\b\d{4}-\d\d(?:-\d\d)?\b|\b20\d\d-20\d\d\b|\b(?:\d\d?/){1,2}20\d\d\b': ";",
    rf"({_NUMBER}) ?(?:%|percent) of\b": r"\1 / 100 *",
    rf"square root of (-?{_NUMBER})": r"sqrt(\1)",
    r"\bplus\b": "+",
    r"\bminus\b|\N{MINUS SIGN}": "-",
    r"\b(?:times|multiplied by)\b|(?<=[\d ])x(?= ?\d)|\N{MULTIPLICATION SIGN}": "*",
    r"\bdivided by\b|\N{DIVISION SIGN}": "/",
    r" to the power(?: of)? ": "^",
    r" squared\b": "^2",
    r" cubed\b": "^3",
}
_PIECE = (
    rf"\.?{_NUMBER}(?:e[-+]?\d+)?|[-+*/^%()]|, (?=[^()]*\))"
    rf"|\b(?:{'|'.join(CONSTANTS)})\b|\b(?:{'|'.join(FUNCTIONS)})\("
)


def sums_in(question: str) -> Iterator[str]:
    question = question[:_MAX_QUESTION]
    for pattern, replacement in _REWRITES.items():
        question = re.sub(pattern, replacement, question, flags=re.IGNORECASE)
    for run in re.findall(rf"(?:(?:{_PIECE}) *)+", question):
        if re.search(r"[\w)] *[-+*/^%][-+*( ]*[\w.]|[a-z]\d*\(", run):
            yield run.strip()
