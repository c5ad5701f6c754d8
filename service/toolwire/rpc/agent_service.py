"""toolwire.v1.AgentService."""

from collections.abc import AsyncGenerator

from toolwire.agents.definition import AgentDefinition
from toolwire.rpc.convert import event_to_wire, history_from_wire, limits_from_wire
from toolwire.rpc.paging import page
from toolwire.rpc.routing import Handler
from toolwire.runtime import Runtime
from toolwire.text import to_json
from toolwire.tooling.call import Caller
from toolwire_client import v1
from toolwire_client.v1 import agents_pb2


class AgentService:
    descriptor = agents_pb2.DESCRIPTOR.services_by_name["AgentService"]

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def handlers(self) -> dict[str, Handler]:
        return {"ListAgents": self.list_agents, "RunAgent": self.run_agent}

    async def list_agents(
        self, request: v1.ListAgentsRequest, caller: Caller
    ) -> v1.ListAgentsResponse:
        def describe(agent: AgentDefinition) -> v1.Agent:
            tools = self._runtime.invoker.visible(caller.principal, agent.tools)
            return v1.Agent(
                name=agent.name,
                description=agent.description,
                model=f"{agent.model.provider}/{agent.model.name}",
                tools=[tool.name for tool in tools],
                output_schema_json=to_json(agent.output.schema) if agent.output else "",
            )

        agents, token = page(self._runtime.runner.visible(caller.principal), describe, request)
        return v1.ListAgentsResponse(agents=agents, next_page_token=token)

    async def run_agent(
        self, request: v1.RunAgentRequest, caller: Caller
    ) -> AsyncGenerator[v1.RunEvent, None]:
        history, limits = history_from_wire(request.history), limits_from_wire(request.limits)
        starting = self._runtime.runner.run(request.agent, request.input, history, limits, caller)
        async with starting as run:
            async for event in run:
                yield event_to_wire(event)
