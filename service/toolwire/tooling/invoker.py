"""The one pipeline that every tool call goes through, whichever edge it came from."""

import time
from typing import Any

from toolwire.access.identity import Principal, authorise, holds
from toolwire.errors import Code, Failure
from toolwire.injection.scopes import Scope, Services
from toolwire.injection.threads import ThreadPool
from toolwire.settings import Settings
from toolwire.text import listing, quote
from toolwire.tooling.admission import Admission
from toolwire.tooling.call import Call, Toolbox
from toolwire.tooling.context import ToolContext
from toolwire.tooling.definition import ToolDefinition, name_key
from toolwire.tooling.observation import ToolOperation
from toolwire.tooling.supervisor import Supervisor


class Invoker:
    def __init__(self, tools: Toolbox, services: Services, settings: Settings) -> None:
        self.tools = tools
        self._services = services
        self._settings = settings
        self._admission = Admission(settings.max_concurrent_calls)
        self._supervisor = Supervisor()
        self._pools = {t: ThreadPool(t.name, settings.threads_per_tool) for t in tools.values()}

    async def invoke(self, call: Call) -> str:
        """Returns the output as JSON. Raises only `Failure`, or the caller's own cancellation."""
        principal = call.caller.principal
        with ToolOperation(call, self.tools.get(name_key(call.name))) as operation:
            tool = self.resolve(call.name, principal, call.toolbox)
            async with self._admission.turn(tool, call.caller), self._admission:
                timeout = self.timeout_of(tool)
                context = _context_for(call, timeout)
                given = {Principal: principal, ToolContext: context}
                scope = Scope(self._services, self._pools[tool], given)
                return await self._supervisor.run(
                    lambda: self._execute(tool, call, context, scope, operation),
                    name=tool.name,
                    timeout=timeout,
                    context=context,
                    scope=scope,
                    when_done=self._admission.admit(tool),
                )

    async def _execute(
        self,
        tool: ToolDefinition,
        call: Call,
        context: ToolContext,
        scope: Scope,
        operation: ToolOperation,
    ) -> str:
        """The steps that run the user's code. The supervisor gives them a task of their own."""
        arguments = call.arguments_json() if callable(call.arguments_json) else call.arguments_json
        operation.record("arguments", arguments)
        input = tool.input.bind(arguments, self._settings.max_json_depth)
        _require_approval(tool, input, call)
        async with scope:
            result = await tool.execute(scope, input, context)
            # A tool that swallowed its cancellation must not commit.
            context.raise_if_cancelled()
            output = tool.output.serialise(result, self._settings.max_output_bytes)
            if call.on_output:
                call.on_output(output)
        operation.record("result", output)
        return output

    def resolve(
        self, name: str, principal: Principal, toolbox: Toolbox | None = None
    ) -> ToolDefinition:
        """Finds a tool that the principal may use."""
        if not (key := name_key(name)):
            raise Failure(Code.TOOL_NAME_REQUIRED, "Name the tool to call.")
        tool = (self.tools if toolbox is None else toolbox).get(key)
        if tool is None:
            names = listing(tool.name for tool in self.visible(principal, toolbox))
            raise Failure(Code.TOOL_NOT_FOUND, f"No tool is named {quote(name)}. Tools: {names}.")
        authorise(principal, tool.options.scopes, tool.name)
        return tool

    def visible(self, principal: Principal, toolbox: Toolbox | None = None) -> list[ToolDefinition]:
        tools = self.tools if toolbox is None else toolbox
        return [tool for tool in tools.values() if holds(principal, tool.options.scopes)]

    def needs_approval(self, tool: ToolDefinition, arguments_json: str) -> bool:
        """Lets a durable run ask first. It decides nothing: `invoke` checks again."""
        if not tool.options.requires_approval:
            return False
        try:
            return _is_guarded(tool, tool.input.bind(arguments_json, self._settings.max_json_depth))
        except (Exception, SystemExit):
            return False  # Nobody is asked about a call that `invoke` is going to refuse.

    def timeout_of(self, tool: ToolDefinition) -> float:
        return tool.options.timeout or self._settings.tool_timeout

    async def close(self) -> None:
        await self._supervisor.close()
        for pool in self._pools.values():
            pool.executor.shutdown(wait=False)


def _context_for(call: Call, timeout: float) -> ToolContext:
    return ToolContext(
        call_id=call.call_id,
        run_id=call.run_id,
        principal=call.caller.principal,
        idempotency_key=call.idempotency_key or call.call_id,
        deadline=min(time.monotonic() + timeout, call.caller.deadline),
        on_progress=call.on_progress,
    )


def _is_guarded(tool: ToolDefinition, input: Any) -> bool:
    rule = tool.options.requires_approval
    return bool(rule(input) if callable(rule) else rule)


def _require_approval(tool: ToolDefinition, input: Any, call: Call) -> None:
    if call.approved or not _is_guarded(tool, input):
        return
    scope = tool.options.approval_scope
    # In a run it is the model that chose the arguments, so the caller's scope approves nothing.
    if call.run_id is None and scope in call.caller.principal.scopes:
        return
    way = f" A caller who holds the scope {scope!r} may call it directly." if scope else ""
    message = f"This call of {tool.name} needs approval, so nothing ran.{way}"
    raise Failure(Code.TOOL_APPROVAL_REQUIRED, message)
