"""A run's event log, and the waits in it. Every writer here holds the lock on the run's row."""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from toolwire.agents.events import RunEvent, Timed, ToolCallResolved, ToolCallWaiting
from toolwire.durable.storage import codec
from toolwire.durable.storage.database import Topic, signal
from toolwire.durable.storage.records import Answer
from toolwire.durable.storage.tables import events, runs, waits

Row = sa.Row[*tuple[Any, ...]]

# Every column but the one that may be large.
RUN_COLUMNS = [column for column in runs.c if column is not runs.c.assignment_json]

_PAGE = 64


def lock_run(connection: sa.Connection, run_id: str, *conditions: Any) -> Row | None:
    query = sa.select(*RUN_COLUMNS).where(runs.c.run_id == run_id, *conditions)
    return connection.execute(query.with_for_update(of=runs)).first()


def change_run(connection: sa.Connection, run_id: str, **values: Any) -> None:
    connection.execute(runs.update().where(runs.c.run_id == run_id), values)


def append(
    connection: sa.Connection, run_id: str, after: int, timed: Sequence[Timed], **changes: Any
) -> None:
    """Numbers the events on from `after`, the run's last sequence, and applies `changes` to it."""
    change_run(connection, run_id, last_sequence=after + len(timed), **changes)
    rows = []
    for sequence, (time_ns, event) in enumerate(timed, after + 1):
        key, text = {"run_id": run_id, "sequence": sequence}, codec.dumps(event)
        rows.append(key | {"time_ns": time_ns, "kind": codec.tag_of(event), "event_json": text})
        if isinstance(event, ToolCallWaiting):
            wait = {"call_id": event.call_id, "approval_scope": event.approval_scope}
            connection.execute(waits.insert(), key | wait | {"waiting_json": text})
    if rows:
        connection.execute(events.insert(), rows)
        signal(connection, Topic.EVENTS, run_id)


def settle(connection: sa.Connection, run: Row, call_id: str, answer: Answer) -> None:
    """Ends a wait, unless it has ended already."""
    wait = (waits.c.run_id == run.run_id) & (waits.c.call_id == call_id) & waits.c.pending
    update = waits.update().where(wait).values(pending=False, answer_json=codec.dumps(answer))
    if connection.execute(update).rowcount:
        resolved = time.time_ns(), ToolCallResolved(call_id, answer.decision, answer.decided_by)
        append(connection, run.run_id, run.last_sequence, [resolved], revision=run.revision + 1)
        signal(connection, Topic.CONTROL, run.run_id)


def read(connection: sa.Connection, run_id: str, after: int) -> list[RunEvent]:
    """The next few events."""
    query = sa.select(events.c.sequence, events.c.time_ns, events.c.event_json).where(
        events.c.run_id == run_id, events.c.sequence > after
    )
    rows = connection.execute(query.order_by(events.c.sequence).limit(_PAGE)).all()
    return [
        RunEvent(run_id, row.sequence, row.time_ns, codec.load_known(row.event_json))
        for row in rows
    ]
