"""What a tool call leaves behind in traces, metrics and logs."""

from typing import Literal

from toolwire.errors import Failure
from toolwire.telemetry.logs import audit, current_call_id
from toolwire.telemetry.spans import Attributes, Operation, error_type, tool_duration
from toolwire.text import shorten
from toolwire.tooling.call import Call
from toolwire.tooling.definition import ToolDefinition


class ToolOperation(Operation):
    """The `execute_tool` span. `tool` is None for a name that the app does not have."""

    def __init__(self, call: Call, tool: ToolDefinition | None) -> None:
        name = tool.name if tool else shorten(call.name[:100].strip(), 64)
        attributes: Attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": call.call_id,
        }
        if tool:
            attributes["gen_ai.tool.description"] = tool.description
        super().__init__(f"execute_tool {name}".strip(), attributes)
        # Callers can make up any number of names, and each would be a new time series.
        known = name if tool else "_OTHER"
        labels: Attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": known}
        self.measure(tool_duration, labels)
        self._name = name
        self._call = call
        self._call_id_token = current_call_id.set(call.call_id)

    def record(self, part: Literal["arguments", "result"], text: str) -> None:
        if self.records_content:
            self.span.set_attribute(f"gen_ai.tool.call.{part}", text)

    def finish(self, error: BaseException | None) -> None:
        super().finish(error)
        if isinstance(error, Failure):
            error.call_id = self._call.call_id
        principal = self._call.caller.principal
        outcome = error_type(error) if error else "OK"
        audit(principal.subject, principal.tenant, self._name, outcome, self.seconds)
        current_call_id.reset(self._call_id_token)
