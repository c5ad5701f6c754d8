"""All that Toolwire asks of DBOS. A run is one workflow, whose id is the run's."""

import asyncio
import contextvars
import itertools
import logging
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID
from dbos import error as dbos_errors

from toolwire.agents.run import Interrupted
from toolwire.durable.execution.outages import OutageGate
from toolwire.durable.storage import codec
from toolwire.durable.storage.database import OUTAGES, PATIENCE_SECONDS, Database, unavailable
from toolwire.durable.storage.journal import Superseded
from toolwire.errors import StartupError

T = TypeVar("T")

# Left to itself, DBOS derives a version from source code, and resumes only runs of that version.
# Pending runs resume for as long as this, and the order of a run's steps, stay as they are.
_VERSION = 1
_THREADS = 128
IDS_IN_A_QUERY = 500
# Each may hold a tool's whole output.
_STEPS_IN_A_READ = 4
# DBOS cannot close until its listener wakes. Toolwire sends it nothing, so waking makes no query.
_LISTENER_SECONDS = 0.05
# DBOS puts recovered workflows in this queue, and by itself looks at it once a second.
_RECOVERY_QUEUE = "_dbos_internal_queue"

# DBOS allows one instance in a process.
_carry_out: Callable[[str], Awaitable[None]] | None = None


@DBOS.workflow(name="toolwire.run", max_recovery_attempts=None)
async def _workflow(run_id: str) -> None:
    if _carry_out is None:
        raise asyncio.CancelledError
    await _carry_out(run_id)


class Stalled(Interrupted):
    """A step could not be recorded, for a reason other than an outage."""


async def step(name: str, body: Callable[[], Awaitable[T]]) -> T:
    """Runs the body and records its result, unless an earlier execution has recorded one."""

    async def encoded() -> str:
        return codec.dumps(await body())

    try:
        result: T = codec.load_all(await DBOS.run_step_async({"name": name}, encoded))
    except dbos_errors.DBOSWorkflowConflictIDError:
        raise Superseded from None
    except sa.exc.SQLAlchemyError as error:
        raise Stalled from error
    return result


class Workflows:
    """A workflow whose task is cancelled stays pending, until `recover` or `hand_over`."""

    def __init__(self, database: Database, app: str, replica_id: str, lease: float) -> None:
        # DBOS would pause longer after each wait for a connection that timed out.
        self._engine = database.new_engine(pool_timeout=None)
        self.gate = OutageGate(database, lease)
        self._cause = database.cause
        self._app = app
        self._replica_id = replica_id

    def launch(self, carry_out: Callable[[str], Awaitable[None]]) -> None:
        """Call it on the event loop, which DBOS then uses for the runs that it recovers."""
        global _carry_out
        if _carry_out is not None:
            raise StartupError("A process can have only one server with a database at a time.")
        _carry_out = carry_out
        # With a handler in place, DBOS adds none, and its records go where the app's go.
        logging.getLogger("dbos").handlers = [logging.NullHandler()]
        logging.getLogger("dbos").addFilter(_is_worth_logging)
        try:
            # Given an engine, DBOS never sees the URL or its password.
            DBOS(
                config={
                    "name": "toolwire",
                    "system_database_engine": self._engine,
                    "application_version": f"{self._app}/{_VERSION}",
                    "executor_id": self._replica_id,
                    "serializer": DBOSPortableJSONSerializer(),
                    "use_listen_notify": False,
                    "notification_listener_polling_interval_sec": _LISTENER_SECONDS,
                    "enable_otlp": False,
                    "max_executor_threads": _THREADS,
                    "log_level": "WARNING",
                }
            )
            DBOS.launch()
        except Exception as error:
            DBOS.destroy()
            _carry_out = None
            raise StartupError(f"DBOS cannot use the database: {self._cause(error)}") from None
        self.gate.guard(self._engine)

    async def close(self) -> None:
        global _carry_out
        self.gate.close()
        # DBOS has put its own threads in place of the loop's, and is about to end them.
        loop = asyncio.get_running_loop()
        with ThreadPoolExecutor(1) as thread:
            try:
                await loop.run_in_executor(thread, DBOS.destroy)
            finally:
                _carry_out = None
                loop.set_default_executor(ThreadPoolExecutor(thread_name_prefix="asyncio"))
        self._engine.dispose()

    async def start(self, run_id: str) -> None:
        """Does nothing for a run that has been started before."""

        async def start() -> None:
            with SetWorkflowID(run_id):
                await DBOS.start_workflow_async(_workflow, run_id)

        await _apart(start())

    async def mine(self, among: list[str] | None = None) -> list[str]:
        """The runs that are this replica's to carry out."""
        return await _pending(among, self._replica_id)

    async def require_readable(self, run_id: str) -> None:
        """Raises `Unreadable` unless this release can read every step that was recorded."""
        for offset in itertools.count(0, _STEPS_IN_A_READ):
            listing = DBOS.list_workflow_steps_async(run_id, limit=_STEPS_IN_A_READ, offset=offset)
            steps = await _apart(listing)
            for recorded in steps:
                if recorded["output"] is not None:
                    codec.load_all(recorded["output"])
            if len(steps) < _STEPS_IN_A_READ:
                return

    async def recover(self, replica_id: str) -> int:
        """Queues a replica's runs for whichever replica comes first. Returns how many."""
        recovered = await _apart(DBOS.recover_workflows_async([replica_id]))
        DBOS.wake_queue(_RECOVERY_QUEUE)
        return len(recovered)

    async def hand_over(self, run_ids: list[str]) -> None:
        """Queues these runs again, if they are still this replica's.

        It does not wake the queue, or this replica would always draw them before another could.
        """
        if mine := await self.mine(run_ids):
            await _apart(DBOS.resume_workflows_async(mine))

    async def delete(self, run_ids: list[str]) -> None:
        """Deletes the recorded steps of runs that have ended."""
        for start in range(0, len(run_ids), IDS_IN_A_QUERY):
            some = run_ids[start : start + IDS_IN_A_QUERY]
            # A workflow returns a moment after its run's final event, and then writes to its row.
            for _ in range(20):
                if not await _pending(some):
                    break
                await asyncio.sleep(0.05)
            await _apart(DBOS.delete_workflows_async(some))


async def _pending(run_ids: list[str] | None, replica_id: str | None = None) -> list[str]:
    listing = DBOS.list_workflows_async(
        workflow_ids=run_ids,
        status="PENDING",
        executor_id=replica_id,
        load_input=False,
        load_output=False,
    )
    return [workflow.workflow_id for workflow in await _apart(listing)]


async def _apart(call: Coroutine[Any, Any, T]) -> T:
    """Keeps a call out of the caller's workflow and trace, and bounds DBOS's endless retries."""
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await asyncio.create_task(call, context=contextvars.Context())
    except OUTAGES:
        raise unavailable() from None


def _is_worth_logging(record: logging.LogRecord) -> bool:
    # Leaving a run to another replica cancels its task, and each app has a version of its own.
    # DBOS has no setting for these two warnings, so they are known by their words.
    return not str(record.msg).startswith(("Asyncio task cancelled", "Current version"))
