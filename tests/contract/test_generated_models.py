"""Properties that hold for any model. Each seed makes an app of random tools."""

import json
import shutil
from dataclasses import replace
from functools import cache, cached_property

import pytest
from google.protobuf import descriptor_pb2, json_format

from tests.contract.apps import app_in, echo, write
from tests.contract.generated import Dice, Model
from tests.support.typed import Refused, buf
from toolwire import Agent, App
from toolwire.app import check_app
from toolwire.contract.comparison import compare_with_lock
from toolwire.testing import ScriptedModel, ToolCall

SEEDS = range(3)
TOOLS = 20
CALLS = 5


def clerk(tools, *turns):
    return Agent("clerk", "Help.", ScriptedModel(turns), tools, parallel_tool_calls=False)


class Generated:
    """One seed's tools. They and their contracts are slow to make, so the tests share them."""

    def __init__(self, seed):
        rng, self.seen = Dice(seed), []
        self.models = {f"tool{index}": Model(rng, depth=3) for index in range(TOOLS)}
        self.tools = [echo(m.annotation, name=n, seen=self.seen) for n, m in self.models.items()]

    @cached_property
    def definition(self):
        return check_app(App("test", agents=[clerk(self.tools)]))

    def app_in(self, folder, shared):
        return app_in(folder, agents=[clerk(self.tools)], shared_types=shared)

    def compared(self, folder, shared):
        """With the lock in the folder, if it has one."""
        lock = folder / "toolwire.lock.json"
        return compare_with_lock(replace(self.definition, contract=lock, shared_types=shared))


generate = cache(Generated)


@pytest.fixture(params=SEEDS)
def seed(request):
    generate(request.param).seen.clear()
    return request.param


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Call it for a folder with the files that come of recording these seeds' apps in turn."""

    @cache
    def record(shared, *seeds):
        folder = tmp_path_factory.mktemp("recorded")
        if earlier := seeds[:-1]:
            shutil.copytree(record(shared, *earlier), folder, dirs_exist_ok=True)
        write(generate(seeds[-1]).compared(folder, shared))
        return folder

    return record


def other(seed):
    """Recording its models first leaves reserved numbers and inherited names."""
    return (seed + 1) % len(SEEDS)


def compiled(folder):
    image = buf("build", folder, "--as-file-descriptor-set", "-o", "-")
    return {file.name: file for file in descriptor_pb2.FileDescriptorSet.FromString(image).file}


def without_spans(file):
    """The declarations, and each one's comment."""
    comments = {tuple(at.path): at.leading_comments for at in file.source_code_info.location}
    file.ClearField("source_code_info")
    return file, {path: text for path, text in comments.items() if text}


async def test_typed_and_generic_calls_give_the_same_result(seed, typed):
    rng, made = Dice(seed), generate(seed)
    client = await typed(App("test", tools=made.tools, shared_types=False))
    for name, model in made.models.items():
        for _ in range(CALLS):
            arguments, method = model.draw(rng), name.capitalize()
            output = await client.generic.invoke(name, json.dumps(arguments))
            response = await client.call(method, model.wire(arguments, is_input=True))

            assert made.seen.pop() == made.seen.pop(), (name, arguments)
            expected = model.wire(output, is_input=False)
            assert response == json_format.ParseDict(expected, client.response(method)), name


async def test_shared_reply_is_a_request_for_the_same_value(seed, typed, recorded):
    rng, made = Dice(seed), generate(seed)
    client = await typed(made.app_in(recorded(True, seed), shared=True))
    for name, model in made.models.items():
        for _ in range(CALLS):
            arguments, method = model.draw(rng), name.capitalize()
            await client.generic.invoke(name, json.dumps(arguments))
            reply = await client.call(method, model.wire(arguments, is_input=True))

            assert type(reply) is type(client.request(method))
            assert await client.call(method, reply) == reply
            assert made.seen.pop() == made.seen.pop() == made.seen.pop(), (name, arguments)


async def test_event_has_the_request_that_makes_the_same_call(seed, typed):
    rng, made = Dice(seed), generate(seed)
    calls = [ToolCall(name, json.dumps(model.draw(rng))) for name, model in made.models.items()]
    client = await typed(
        App("test", agents=[clerk(made.tools, calls, "Done.")], shared_types=False)
    )

    events = await client.agents.stream("RunClerk", input="Go.")

    started = [event.tool_call_started for event in events if event.HasField("tool_call_started")]
    for name, event, bound in zip(made.models, started, list(made.seen), strict=True):
        assert event.WhichOneof("arguments") == name
        await client.call(name.capitalize(), getattr(event, name).SerializeToString())
        assert made.seen.pop() == bound, name


async def test_served_descriptors_equal_the_compiled_proto(seed, shared, typed, recorded):
    folder = recorded(shared, other(seed), seed)
    protos = folder / "protos"
    assert "reserved" in (protos / "test/v1/tools.proto").read_text()

    client = await typed(generate(seed).app_in(folder, shared))

    files = compiled(protos)
    for served in (client.file, client.agents.file):
        assert without_spans(served) == without_spans(files[served.name])
    buf("lint", protos, *(["--config", '{"version": "v2"}'] if shared else []))
    buf("format", "--diff", "--exit-code", protos)


def test_recording_an_unchanged_app_changes_nothing(seed, recorded):
    again = Generated(seed)  # The same classes, but other objects, as in another process.
    again.tools.reverse()
    for shared in (False, True):
        folder = recorded(shared, seed)

        comparison = again.compared(folder, shared)

        assert comparison.breaking_changes() == []
        files = comparison.files(folder / "protos")
        assert files == {path: path.read_text() for path in folder.rglob("*.*")}


async def test_caller_from_before_shared_types_is_never_misread(seed, typed, recorded, tmp_path):
    rng, made = Dice(seed), generate(seed)
    before = recorded(False, other(seed), seed)
    old = await typed(made.app_in(before, shared=False))
    after = shutil.copytree(before, tmp_path / "after")
    write(made.compared(after, shared=True))
    addresses, refusals = (old.address, (await typed(made.app_in(after, shared=True))).address), 0
    for name, model in made.models.items():
        try:
            request = model.wire(model.draw(rng), is_input=True)
            json_format.ParseDict(request, old.request(name.capitalize()))
        except json_format.ParseError:  # The lock has kept a wrapper that the model does not need.
            continue
        old.address = addresses[0]
        await old.call(name.capitalize(), request)
        old.address = addresses[1]
        try:
            await old.call(name.capitalize(), request)
        except Refused as error:
            assert "Unknown" in str(error)  # noqa: PT017
            refusals += 1
        else:
            assert made.seen.pop() == made.seen.pop()
    assert 0 < refusals < TOOLS - 2
