"""What an edge can ask of stored runs. Any replica answers for any run."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Self

import sqlalchemy as sa
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from toolwire.access.identity import Principal
from toolwire.agents.events import RunEvent
from toolwire.agents.runner import Runner
from toolwire.durable import log, requests
from toolwire.durable.database import Database, parse_url
from toolwire.durable.execution import Host
from toolwire.durable.records import Answer, Assignment, Conversation, Run, RunFilter, RunRequest
from toolwire.durable.replica import Replica
from toolwire.durable.requests import check_id
from toolwire.durable.store import Store
from toolwire.errors import Code, Failure, invalid_field
from toolwire.settings import Settings
from toolwire.telemetry.spans import current_trace_id
from toolwire.tooling.definition import name_key
from toolwire.tooling.invoker import Invoker


class DurableRuns:
    """Use it with `async with`. Every method raises `Failure`."""

    def __init__(self, app: str, runner: Runner, invoker: Invoker, settings: Settings) -> None:
        assert settings.database
        url = parse_url(settings.database.get_secret_value())
        self._app = app
        self._database = Database(url, settings.replica_lease)
        self._host = Host(self._database, runner, invoker, settings)
        self._replica = Replica(app, self._host)
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(self._database.close)
            await self._database.open()
            await self._replica.join()
            stack.push_async_callback(self.hand_over)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *details: object) -> None:
        await self._stack.aclose()

    async def hand_over(self) -> None:
        """Ends the watches, and leaves the runs to other replicas, or to the next start."""
        if not self._replica.is_leaving:
            for run_id in self._database.signals.awaited_runs():
                self._database.signals.ring("events", run_id)
            await self._replica.leave()

    async def start(self, request: RunRequest, principal: Principal) -> Run:
        store, fingerprint = Store(self._app, principal), requests.fingerprint(request)
        requests.check_ids(request)
        try:
            assignment = self._admit(request, principal)
        except Failure:
            # A retry gets its run, even where a new one would now be refused.
            id = request.request_id
            if id and (
                run := await self._database.read(lambda c: store.repeated(c, id, fingerprint))
            ):
                return run
            raise
        trace_id = current_trace_id()

        def create(connection: sa.Connection) -> Run:
            return store.create(connection, assignment, fingerprint, trace_id)

        run = await self._database.write(create)
        if run.last_sequence == 1 and not self._replica.is_leaving:
            self._replica.start(run.run_id)
        return run

    def _admit(self, request: RunRequest, principal: Principal) -> Assignment:
        agent = self._host.runner.admit(request.agent, request.input, request.limits, principal)
        requests.check_request(request, self._host.invoker.tools)
        if self._replica.load >= (limit := self._host.settings.max_durable_runs):
            message = f"The server is at its limit of {limit} durable runs."
            raise Failure(Code.OVERLOADED, message, reason="TOO_MANY_RUNS", retry_after=1)
        trace: dict[str, str] = {}
        TraceContextTextMapPropagator().inject(trace)
        request = replace(request, agent=agent.name, limits=agent.limits.lowered_to(request.limits))
        return Assignment(request=request, principal=requests.storable(principal), trace=trace)

    async def watch(
        self, run_id: str, after: int, principal: Principal
    ) -> AsyncGenerator[RunEvent, None]:
        check_id("run_id", run_id)
        store = Store(self._app, principal)

        def read(connection: sa.Connection) -> tuple[log.Row, list[RunEvent]]:
            run = store.find(connection, run_id)
            if not 0 <= after <= run.last_sequence:
                message = f"It must be from 0 to {run.last_sequence}, the run's last sequence."
                raise invalid_field("after_sequence", message)
            return run, log.read(connection, run_id, after) if after < run.last_sequence else []

        with self._database.signals.bell("events", run_id) as bell:
            while True:
                bell.clear()
                run, events = await self._database.read(read)
                for event in events:
                    yield event
                    after = event.sequence
                if after >= run.last_sequence:
                    if run.state != "running":
                        return
                    await self._wait(bell)

    async def get(self, run_id: str, principal: Principal) -> Run:
        check_id("run_id", run_id)
        return await self._database.read(lambda c: Store(self._app, principal).get(c, run_id))

    async def page(
        self, wanted: RunFilter, after: tuple[float, str], size: int, principal: Principal
    ) -> list[tuple[Run, tuple[float, str]]]:
        check_id("agent", wanted.agent, required=False)
        check_id("conversation_id", wanted.conversation_id, required=False)
        store, wanted = Store(self._app, principal), replace(wanted, agent=name_key(wanted.agent))
        return await self._database.read(lambda c: store.page(c, wanted, after, size))

    async def cancel(self, run_id: str, principal: Principal) -> Run:
        """The replica that has the run ends it, since only that one has its transcript."""
        check_id("run_id", run_id)
        store = Store(self._app, principal)
        await self._database.write(lambda connection: store.request_cancel(connection, run_id))
        with self._database.signals.bell("events", run_id) as bell:
            while (run := await self.get(run_id, principal)).end_time is None:
                await self._wait(bell)
                bell.clear()
        return run

    async def resolve(self, run_id: str, call_id: str, answer: Answer, principal: Principal) -> Run:
        check_id("run_id", run_id)
        check_id("call_id", call_id)
        answer = requests.checked_answer(answer, self._host.settings.max_output_bytes)
        store, answer = Store(self._app, principal), replace(answer, decided_by=principal.subject)
        return await self._database.write(lambda c: store.resolve(c, run_id, call_id, answer))

    async def conversation(self, conversation_id: str, principal: Principal) -> Conversation:
        check_id("conversation_id", conversation_id)
        store = Store(self._app, principal)
        return await self._database.read(lambda c: store.conversation(c, conversation_id))

    async def delete_conversation(self, conversation_id: str, principal: Principal) -> None:
        check_id("conversation_id", conversation_id)
        store, database = Store(self._app, principal), self._database

        async def try_to_delete() -> bool:
            self._require_staying()
            ids = await database.read(lambda c: store.runs_of_idle(c, conversation_id))
            if ids:
                await self._replica.workflows.delete(ids)
            return await database.write(
                lambda c: store.delete_conversation(c, conversation_id, ids)
            )

        while not await try_to_delete():
            pass

    async def _wait(self, bell: asyncio.Event) -> None:
        self._require_staying()
        await bell.wait()

    def _require_staying(self) -> None:
        if self._replica.is_leaving:
            message = "The server is stopping. The run goes on: ask again."
            raise Failure(Code.UNAVAILABLE, message, reason="SHUTTING_DOWN", retry_after=0)
