"""Small apps, and `toolwire proto` without the cost of a process."""

from pydantic import create_model

from toolwire import App, tool
from toolwire.app import check_app
from toolwire.contract.comparison import compare_with_lock
from toolwire.contract.lock import lock_text, write_whole


def model(name="Model", /, **fields):
    return create_model(name, **fields)


def echo(input_type, output_type=None, *, name="echo", seen=None):
    """A tool that returns its input, and adds it to `seen`."""

    @tool(name=name, description="Returns its input.")
    async def run(input: input_type) -> output_type or input_type:
        if seen is not None:
            seen.append(input)
        return input

    return run


def returning(annotation, value):
    @tool(name="give", description="Gives a value.")
    async def give() -> annotation:
        return value

    return give


def app_in(folder, *tools, shared_types=False, **options):
    lock = folder / "toolwire.lock.json"
    return App("test", tools=tools, contract=lock, shared_types=shared_types, **options)


def record(app):
    return write(compare_with_lock(check_app(app)))


def record_lock(app):
    """Writes only the lock, which is quicker."""
    app.contract.write_text(lock_text(compare_with_lock(check_app(app)).contract))


def write(comparison):
    """Writes the lock, and the .proto files under protos/ beside it. Returns their text."""
    files = comparison.files(comparison.path.parent / "protos")
    for path, text in files.items():
        write_whole(path, text)
    return "".join(text or "" for path, text in files.items() if path != comparison.path)


def breaking(app):
    return compare_with_lock(check_app(app)).breaking_changes()
