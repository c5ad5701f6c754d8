"""Small apps, and `toolwire proto` without the cost of a process."""

from pydantic import create_model

from toolwire import App, tool
from toolwire.app import check_app
from toolwire.contract.build import revise
from toolwire.contract.lock import lock_text, write_whole
from toolwire.contract.proto_text import proto_text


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


def app_in(folder, *tools):
    return App("test", tools=tools, contract=folder / "toolwire.lock.json")


def record(app):
    """Writes the lock, and the .proto under protos/ beside it. Returns the .proto's text."""
    contract = revise(check_app(app)).contract
    text = proto_text(contract)
    write_whole(app.contract, lock_text(contract))
    write_whole(app.contract.parent / "protos" / contract.file_name, text)
    return text


def breaking(app):
    return revise(check_app(app)).breaking_changes()
