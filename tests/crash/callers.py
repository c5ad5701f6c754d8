"""The clients. They go to any server, and repeat a request that a fault cuts off."""

import asyncio
import itertools
import random
from contextlib import aclosing, suppress

import grpc

from tests.crash.history import RunRecord
from tests.crash.plans import draw_job
from toolwire_client import AsyncClient, errors, v1

REQUEST_SECONDS = 15
ASK = v1.ClientTool(name="ask", description="Asks the caller.")


class Callers:
    def __init__(self, cluster, history):
        self._cluster = cluster
        self._history = history
        self.is_closing = False

    async def keep_busy(self, dice, name):
        """Carries out one job after another, until `is_closing` is set."""
        for number in itertools.count(1):
            for plan in draw_job(dice, f"{name}-job{number}"):
                if self.is_closing:
                    return
                record = RunRecord(plan)
                self._history.runs.append(record)
                try:
                    await self._carry_out(record)
                except* errors.RunNotFound:
                    record.went_missing = True

    async def _carry_out(self, record):
        await self._start(record)
        async with asyncio.TaskGroup() as tasks:
            if record.plan.repeats_start:
                tasks.create_task(self._start(record))
            await self._send(record, lambda client: self._watch(client, record, tasks))
        if record.plan.repeats_start:
            await self._start(record)
        record.caller_finished = True

    async def _start(self, record):
        plan = record.plan
        options = {"request_id": plan.name, "conversation_id": plan.conversation}
        run = await self._send(
            record, lambda c: c.start_run("clerk", plan.to_json(), client_tools=[ASK], **options)
        )
        record.run_ids.append(run.run_id)

    async def _watch(self, client, record, tasks):
        """Follows the run from the last event seen, and acts on each new one."""
        after = record.watched[-1].sequence if record.watched else 0
        async with aclosing(watch_once(client, record.run_id, after)) as events:
            async for event in events:
                record.watched.append(event)
                if event.sequence == record.plan.cancel_at:
                    tasks.create_task(self._cancel(record))
                if event.HasField("tool_call_waiting"):
                    tasks.create_task(self._reply(record, event.tool_call_waiting))

    async def _cancel(self, record):
        record.cancel_reply = await self._send(record, lambda c: c.cancel_run(record.run_id))

    async def _reply(self, record, waiting):
        call = record.plan.call_with(waiting.arguments_json)
        if call is None or call.reply in ("", "ignore"):
            return await self._cancel(record)
        await asyncio.sleep(call.seconds)
        if call.reply == "approve":
            self._cluster.ledger.add("approval", order=call.order)
        ids = record.run_id, waiting.call_id
        request = {
            "approve": lambda client: client.approve_call(*ids),
            "deny": lambda client: client.deny_call(*ids),
            "answer": lambda client: client.answer_call(*ids, {"result": call.result}),
            "fail": lambda client: client.fail_call(*ids, "It cannot be done."),
        }[call.reply]
        # A cancellation may get in first.
        await self._send(record, request, accept="RUN_ENDED" if record.plan.cancel_at else None)

    async def read_back(self):
        """Adds what is stored now to the history."""
        history = self._history
        for record in history.runs:
            if record.run_id:
                with suppress(errors.RunNotFound):
                    await self._send(record, lambda client, r=record: read_run(client, r))
        for name in {record.plan.conversation for record in history.runs} - {""}:
            conversation = await self._send(name, lambda c, name=name: c.get_conversation(name))
            history.conversations[name] = conversation
        history.listed = await self._send("ListRuns", list_run_ids)

    async def _send(self, subject, request, accept=None):
        """Repeats `request(client)` until it succeeds, or fails for the reason to `accept`."""
        while True:
            if addresses := self._cluster.addresses():
                address = random.choice(addresses)
                try:
                    async with AsyncClient(address, timeout=REQUEST_SECONDS) as client:
                        return await request(client)
                except errors.RunNotFound:
                    raise
                except errors.ToolwireError as error:
                    if error.reason == accept:
                        return None
                    complaint = f"{subject}: {error}"
                    if not (self._is_expected(error, address) or complaint in self._history.errors):
                        self._history.errors.append(complaint)
            await asyncio.sleep(0.2)

    def _is_expected(self, error, address):
        if isinstance(error, errors.Cancelled):
            # A stopping server ends a call that gRPC had yet to hand over as CANCELLED.
            return address in self._cluster.told_to_stop
        return isinstance(error, errors.Unavailable | errors.DeadlineExceeded)


async def watch_once(client, run_id, after):
    """One WatchRun call. The client's own watch would reconnect, and only to the same server.

    It has no deadline, so a watch that misses an event stays stuck, and is counted.
    """
    call = client.channel.unary_stream(
        "/toolwire.v1.RunService/WatchRun",
        v1.WatchRunRequest.SerializeToString,
        v1.RunEvent.FromString,
    )(v1.WatchRunRequest(run_id=run_id, after_sequence=after))
    try:
        async for event in call:
            yield event
    except grpc.RpcError as error:
        raise errors.from_rpc_error(error) from None
    finally:
        call.cancel()


async def read_run(client, record):
    stored, events = await client.get_run(record.run_id), []
    async with aclosing(watch_once(client, record.run_id, 0)) as replay:
        async for event in replay:
            events.append(event)
            # The watch of a stuck run would never end.
            if not stored.HasField("end_time") and event.sequence >= stored.last_sequence:
                break
    record.stored, record.events = stored, events


async def list_run_ids(client):
    return [run.run_id async for run in client.list_runs()]
