"""What a conversion raises, in either direction."""

from toolwire.schema.normalise import format_path


class ConversionError(Exception):
    """A value that cannot cross between protobuf and JSON.

    Each level adds its step to the path as this is raised through it.
    """

    def __init__(self, description: str, *path: str | int) -> None:
        super().__init__(description)
        self.description = description
        self._steps = list(path)

    def within(self, step: str | int) -> "ConversionError":
        if step != "":
            self._steps.insert(0, step)
        return self

    @property
    def path(self) -> str:
        return format_path(self._steps)
