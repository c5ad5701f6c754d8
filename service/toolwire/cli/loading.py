"""Finds the app that a command names."""

import gc
import importlib
import os
import sys
from pathlib import Path
from types import ModuleType

from toolwire.app import App
from toolwire.errors import StartupError


def load_app(reference: str) -> App:
    """Takes `module:attribute` or `path.py:attribute`. The attribute defaults to `app`."""
    source, _, attribute = reference.rpartition(":")
    if not (source and attribute.isidentifier()):
        source, attribute = reference.removesuffix(":"), "app"
    # The libraries live for ever, and searching them for cycles is most of what an exit costs.
    gc.freeze()
    module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    app = getattr(module, attribute, None)
    if not isinstance(app, App):
        others = [name for name, value in vars(module).items() if isinstance(value, App)]
        hint = f"Did you mean {source}:{others[0]}?" if others else "Add app = App(...) to it."
        raise StartupError(f"{source} has no App named {attribute!r}. {hint}")
    return app


def _import_module(name: str, root: str = "") -> ModuleType:
    missing = StartupError(f"There is no module {name!r}. Write module:app or path/to/file.py:app.")
    if not name or name.startswith("."):
        raise missing
    sys.path.insert(0, root or os.getcwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        # If it is one of the app's own imports that failed, the traceback says where.
        if f"{name}.".startswith(f"{error.name}."):
            raise missing from None
        raise


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise StartupError(f"There is no file {str(path)!r}.")
    # A file in a package is imported under its full name, so that its relative imports work.
    path = path.resolve()
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    module = _import_module(".".join(parts), str(root))
    if Path(getattr(module, "__file__", None) or "").resolve() != path:
        raise StartupError(f"{path.name} has the name of another module. Rename it.")
    return module
