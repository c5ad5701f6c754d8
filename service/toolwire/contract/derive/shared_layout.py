"""Lays out a whole app as one table of types, in which each class is at the top."""

import copy
from collections.abc import Hashable

from toolwire.contract import names
from toolwire.contract.derive.classes import Classes, SharedClass
from toolwire.contract.derive.fields import Slot
from toolwire.contract.derive.layout import Layout, Scope, Wanted, body_slot, in_place_of
from toolwire.contract.derive.shapes import Form
from toolwire.contract.model import Message, Types
from toolwire.contract.names import Namespace, candidates


def lay_out_shared(
    wanted: dict[str, Wanted], locked: Types, taken: Namespace, app: str
) -> tuple[dict[str, str], Types]:
    """Returns each body's type, and the table. A body with no class is named for its key."""
    classes = Classes({name: (each.codec, each.side) for name, each in wanted.items()})
    heirs: dict[str, SharedClass] = {}
    while True:
        layout = _SharedLayout(classes, locked, copy.deepcopy(taken), app, heirs)
        in_order = sorted(wanted, key=lambda name: not isinstance(wanted[name].locked, str))
        bodies = {name: layout.body(name, wanted[name]) for name in in_order}
        layout.finish()
        # Where two classes now stand for one locked type, the one that it is named for keeps it.
        if heirs or not (heirs := layout.passed_over()):
            return bodies, layout.types


class _SharedLayout(Layout):
    def __init__(
        self,
        classes: Classes,
        locked: Types,
        taken: Namespace,
        app: str,
        heirs: dict[str, SharedClass],
    ) -> None:
        self.types = Types()
        super().__init__(classes.forms, locked, self.types)
        self.scopes[""] = Scope(taken, taken)
        self._classes = classes
        self._app = app
        self._heirs = heirs
        self._body_name = ""
        # A union's variant does without its tag, until the class is also used outside that union.
        self._left_out: dict[str, Slot] = {}

    def body(self, name: str, wanted: Wanted) -> str:
        self._body_name = name
        holder = body_slot(self.forms.of(self._classes.roots[name]), wanted.side)
        old = wanted.locked if isinstance(wanted.locked, str) else None
        form = in_place_of(holder.form, self._locked.kind_of(old or ""))
        return self._type(form, holder, "", old if old in self._locked.messages else None)

    def passed_over(self) -> dict[str, SharedClass]:
        return {
            old: cls
            for cls, made in self._made.items()
            for old, name in made.items()
            if isinstance(cls, SharedClass) and old == names.pascal(cls.title) != name and old
        }

    def _slots(self, name: str, form: Form, holder: Slot, locked: Message) -> list[Slot]:
        if (cls := self._classes.of(form)) is None:
            return super()._slots(name, form, holder, locked)
        slots = self._classes.slots(cls, holder)
        tag = next((slot for slot in slots if slot.is_tag_of(form)), None)
        if tag and all(field.identity != ("", tag.key) for field in locked.fields):
            self._left_out[name] = tag
        return [slot for slot in slots if slot is not self._left_out.get(name)]

    def _type(self, form: Form, holder: Slot, owner: str, old: str | None) -> str:
        name = super()._type(form, holder, owner, old)
        if name in self._left_out and not self._left_out[name].is_tag_of(form):
            tag = self._left_out.pop(name)
            self._waiting.append(lambda: self._adders[name](tag))
        return name

    def _class_of(self, form: Form) -> Hashable:
        return self._classes.of(form) or super()._class_of(form)

    def _may_continue(self, old: str, form: Form) -> bool:
        return old not in self._heirs or self._heirs[old] is self._classes.of(form)

    def _owner_for(self, message: str) -> str:
        return message.partition(".")[0]

    def _scope(self, owner: str) -> Scope:
        if owner not in self.scopes:
            fields = [
                field
                for name, message in self._locked.messages.items()
                if self._owner_for(name) == owner
                for field in message.fields
            ]
            taken = [owner, *names.RESERVED_TYPES]
            self.scopes[owner] = Scope.within(owner, self._locked, taken, fields)
        return self.scopes[owner]

    def _new_name(self, form: Form, holder: Slot, owner: str) -> str:
        if cls := self._classes.of(form):
            name = names.pascal(cls.title)
            options = candidates(name, names.pascal(self._app) + name)
        elif holder.is_body:
            options = candidates(self._body_name)
        else:
            return super()._new_name(form, holder, owner)
        return self.scopes[""].types.claim(options, ["OrBuilder"])
