"""Lays out a whole app as one table of types, in which each class is at the top."""

import copy
from collections.abc import Hashable

from toolwire.contract import names
from toolwire.contract.derive.classes import Classes, SharedClass
from toolwire.contract.derive.fields import FieldSpec
from toolwire.contract.derive.layout import BodySpec, Layout, NameScope, body_field
from toolwire.contract.derive.presence import keeping_own_file
from toolwire.contract.derive.shapes import ProtoShape
from toolwire.contract.model import Message, Types
from toolwire.contract.names import Namespace, candidates


def lay_out_shared(
    wanted: dict[str, BodySpec], locked: Types, taken: Namespace, app: str
) -> tuple[dict[str, str], Types]:
    """Returns each body's type, and the table. A body with no class is named for its key."""
    classes = Classes({name: (each.codec, each.side) for name, each in wanted.items()})
    # A new body comes after the locked ones, so that it cannot take a name from them.
    in_order = sorted(wanted, key=lambda name: not isinstance(wanted[name].locked, str))

    def lay_out(successors: dict[str, SharedClass]) -> tuple[dict[str, str], "_SharedLayout"]:
        layout = _SharedLayout(classes, locked, copy.deepcopy(taken), app, successors)
        bodies = {name: layout.body(name, wanted[name]) for name in in_order}
        layout.finish()
        return bodies, layout

    bodies, layout = lay_out({})
    # Where two classes now stand for one locked type, the one that it is named for keeps it.
    # That shows only once every field has been seen, so it takes a second pass.
    if successors := layout.classes_that_lost_their_name():
        bodies, layout = lay_out(successors)
    return bodies, layout.types


class _SharedLayout(Layout):
    def __init__(
        self,
        classes: Classes,
        locked: Types,
        taken: Namespace,
        app: str,
        successors: dict[str, SharedClass],
    ) -> None:
        self.types = Types()
        super().__init__(classes.shapes, locked, self.types)
        self.scopes[""] = NameScope(taken, taken)
        self._classes = classes
        self._app = app
        # The locked names that only one class may keep.
        self._successors = successors
        self._body_name = ""
        # A union's variant does without its tag, until the class is also used outside that union.
        self._omitted_tags: dict[str, FieldSpec] = {}

    def body(self, name: str, wanted: BodySpec) -> str:
        self._body_name = name
        parent = body_field(self.shapes.of(self._classes.roots[name]), wanted.side)
        old = wanted.locked if isinstance(wanted.locked, str) else None
        shape = keeping_own_file(parent.shape, self._locked.kind_of(old or ""))
        return self._type(shape, parent, "", old if old in self._locked.messages else None)

    def classes_that_lost_their_name(self) -> dict[str, SharedClass]:
        """By locked type, the class that it is named for, if another class got to it first."""
        return {
            old: cls
            for cls, declared in self._types_of_class.items()
            if isinstance(cls, SharedClass)
            for old, name in declared.items()
            if old and old == names.pascal(cls.title) and name != old
        }

    def _field_specs(
        self, name: str, shape: ProtoShape, parent: FieldSpec, locked: Message
    ) -> list[FieldSpec]:
        if (cls := self._classes.of(shape)) is None:
            return super()._field_specs(name, shape, parent, locked)
        specs = self._classes.field_specs(cls, parent)
        tag = next((spec for spec in specs if spec.is_tag_of(shape)), None)
        if tag and all(field.identity != ("", tag.key) for field in locked.fields):
            self._omitted_tags[name] = tag
        return [spec for spec in specs if spec is not self._omitted_tags.get(name)]

    def _type(self, shape: ProtoShape, parent: FieldSpec, owner: str, old: str | None) -> str:
        name = super()._type(shape, parent, owner, old)
        if name in self._omitted_tags and not self._omitted_tags[name].is_tag_of(shape):
            tag = self._omitted_tags.pop(name)
            self._deferred.append(lambda: self._adders[name](tag))
        return name

    def _as_output(self, shape: ProtoShape) -> ProtoShape:
        cls = self._classes.of(shape)
        return cls.output if cls and cls.output else shape

    def _class_of(self, shape: ProtoShape) -> Hashable:
        return self._classes.of(shape) or super()._class_of(shape)

    def _may_keep_name(self, old: str, shape: ProtoShape) -> bool:
        return old not in self._successors or self._successors[old] is self._classes.of(shape)

    def _owner_for(self, message: str) -> str:
        return message.partition(".")[0]

    def _scope(self, owner: str) -> NameScope:
        if owner not in self.scopes:
            fields = [
                field
                for name, message in self._locked.messages.items()
                if self._owner_for(name) == owner
                for field in message.fields
            ]
            taken = [owner, *names.RESERVED_TYPES]
            self.scopes[owner] = NameScope.within(owner, self._locked, taken, fields)
        return self.scopes[owner]

    def _new_name(self, shape: ProtoShape, parent: FieldSpec, owner: str) -> str:
        if cls := self._classes.of(shape):
            name = names.pascal(cls.title)
            options = candidates(name, names.pascal(self._app) + name)
        elif parent.is_body:
            options = candidates(self._body_name)
        else:
            return super()._new_name(shape, parent, owner)
        return self.scopes[""].types.claim(options, ["OrBuilder"])
