"""Histories that the server keeps, each with at most one run adding to it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from toolwire.durable.storage import codec
from toolwire.durable.storage.tables import conversations
from toolwire.errors import Code, Failure
from toolwire.models import AssistantMessage, Message
from toolwire.text import quote

# What one run added: the user's input, and all that followed from it.
Turn = tuple[Message, ...]


class Key(NamedTuple):
    app: str
    tenant: str
    subject: str
    conversation_id: str

    def matches(self, table: sa.Table = conversations) -> sa.ColumnElement[bool]:
        return sa.and_(*(table.c[name] == value for name, value in self._asdict().items()))


def lock(connection: sa.Connection, key: Key) -> str | None:
    """Locks the conversation, which begins here if it is new. Returns its active run's id."""
    query = sa.select(conversations.c.active_run_id).where(key.matches()).with_for_update()
    if row := connection.execute(query).first():
        active: str | None = row.active_run_id
        return active
    connection.execute(conversations.insert().values(**key._asdict(), updated_at=time.time()))
    return None


def busy(key: Key, run_id: str) -> Failure:
    message = (
        f"The conversation {quote(key.conversation_id)} has an active run, {run_id}. "
        "Wait for it to end, or cancel it."
    )
    return Failure(Code.CONFLICT, message, reason="CONVERSATION_BUSY")


def begin_turn(connection: sa.Connection, key: Key, run_id: str) -> None:
    connection.execute(conversations.update().where(key.matches()).values(active_run_id=run_id))


def end_turn(connection: sa.Connection, key: Key, turn: Turn, max_bytes: int) -> None:
    stored = connection.scalar(sa.select(conversations.c.turns_json).where(key.matches()))
    turns = _trimmed([*codec.load_all(stored or "[]"), turn], max_bytes)
    values = {"active_run_id": None, "updated_at": time.time(), "turns_json": codec.dumps(turns)}
    connection.execute(conversations.update().where(key.matches()), values)


def read(
    connection: sa.Connection, key: Key, load: Callable[[str], Sequence[Turn]]
) -> tuple[tuple[Message, ...], str | None]:
    """The messages, and the active run's id."""
    row = connection.execute(sa.select(conversations).where(key.matches())).first()
    if row is None:
        return (), None
    return tuple(m for turn in load(row.turns_json) for m in turn), row.active_run_id


def _trimmed(turns: Sequence[Turn], max_bytes: int) -> Sequence[Turn]:
    if sum(map(_size, turns)) <= max_bytes:
        return turns
    # A provider binds reasoning to all that came before it, so none survives a cut.
    kept = [tuple(map(_without_reasoning, turn)) for turn in turns]
    size = sum(map(_size, kept))
    while size > max_bytes:
        size -= _size(kept.pop(0))
    return kept


def _without_reasoning(message: Message) -> Message:
    return replace(message, provider_state="") if isinstance(message, AssistantMessage) else message


def _size(turn: Turn) -> int:
    return len(codec.dumps(turn))
