"""An agent's typed answer.

The model is asked in words for JSON as its last message. That needs neither forced tool choice,
which some models refuse, nor a provider's JSON mode, which some cannot mix with tools.
"""

import json
import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from toolwire.errors import Code, Failure, StartupError, Violation
from toolwire.injection.signatures import label
from toolwire.models.think_tags import without_reasoning
from toolwire.schema.binding import Binder
from toolwire.schema.output import Serialiser
from toolwire.schema.shapes import Schema
from toolwire.settings import RESPONSE_BYTES
from toolwire.text import sentence
from toolwire.tooling.inputs import input_faults

_MAX_DEPTH = 64
_MAX_BRACES = 100
# Words in braces are prose. Any other brace opens JSON, or is left over from some that is broken.
_BRACE = re.compile(r"(?P<prose>\{\w[\w ,.-]{0,64}\})|(\[\s*)?\{|\}")
# It only finds where JSON ends and compares it, so numbers stay as they are written.
_DECODER = json.JSONDecoder(parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode)
_AMBIGUOUS = "Expected one JSON object, but there is more than one, or a part of another."


class Output:
    def __init__(self, output_type: Any, owner: str) -> None:
        problem = f"{owner} has {label(output_type)} as its output. Use a pydantic model or a "
        problem += "dataclass, with fields that can travel as JSON."
        if faults := list(input_faults(f"{owner}'s output", output_type)):
            raise StartupError(*faults)
        try:
            self._binder = Binder(output_type)
            self._serialiser = Serialiser(output_type)
        except Exception as error:  # A type's own hooks run here, and may raise anything.
            raise StartupError(problem) from error
        if self._binder.schema.get("type") != "object":
            raise StartupError(problem)
        self.schema = self._serialiser.schema
        self.instructions = (
            "Your final answer must be one JSON object, with no other text, that follows this "
            f"JSON Schema:\n{json.dumps(self._binder.schema, ensure_ascii=False)}"
        )

    def schema_from(self, generator: type[GenerateJsonSchema]) -> Schema:
        return self._serialiser.schema_from(generator)

    def parse(self, text: str) -> Any:
        """Binds an answer as a tool's arguments are bound. Raises `OutputInvalid`."""
        try:
            return self._binder.bind(_json_in(text), _MAX_DEPTH)
        except Failure as failure:
            faults = " ".join(sentence(str(v)) for v in failure.violations)
            message = f"The answer does not follow the output schema. {faults}"
            raise Failure(Code.OUTPUT_INVALID, message, violations=failure.violations) from None

    def validate(self, text: str) -> str | Failure:
        """The answer's `output_json`, or what is wrong with it."""
        try:
            return self._serialiser.serialise(self.parse(text), RESPONSE_BYTES)
        except Failure as failure:
            return Failure(Code.OUTPUT_INVALID, failure.message, violations=failure.violations)


def correction(failure: Failure) -> str:
    """What the model is told about an invalid answer."""
    return f"{failure.message}\nAnswer again, with only the corrected JSON object."


def _json_in(text: str) -> str:
    """Models like to put a code fence, or a sentence, around what they were asked for.

    Which of two objects is the answer would be a guess, unless they are the same.
    """
    # A chat template may open the reasoning itself. No JSON string holds this line break.
    text = without_reasoning(text).strip().rpartition("</think>\n")[2]
    answer, first, end = "", None, 0
    for _ in range(_MAX_BRACES):
        if not (brace := _BRACE.search(text, end)):
            if not answer:
                raise _invalid("Expected a JSON object.")
            return answer
        start, end = brace.span()
        if brace["prose"]:
            continue
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            if answer:
                break
            # The binder says what is wrong with it.
            return text[start : text.rfind("}") + 1] or text[start:]
        if not answer:
            answer, first = text[start:end], value
        elif value != first:
            break
    raise _invalid(_AMBIGUOUS)


def _invalid(description: str) -> Failure:
    return Failure(Code.OUTPUT_INVALID, description, violations=[Violation("", description)])
