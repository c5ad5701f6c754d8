"""Properties that hold for any model. Each seed makes an app of random tools."""

import json
import random

import pytest
from google.protobuf import descriptor_pb2, json_format

from tests.contract.apps import app_in, breaking, echo, record
from tests.contract.generated import Model
from tests.support.typed import buf

SEEDS = range(3)
TOOLS = 20
CALLS = 5


def generate(seed, seen=None):
    rng = random.Random(seed)
    models = {f"tool{index}": Model(rng, depth=3) for index in range(TOOLS)}
    tools = [echo(model.annotation, name=name, seen=seen) for name, model in models.items()]
    return rng, models, tools


def compiled(folder):
    image = buf("build", folder, "--as-file-descriptor-set", "--exclude-source-info", "-o", "-")
    return descriptor_pb2.FileDescriptorSet.FromString(image).file[-1]


@pytest.mark.parametrize("seed", SEEDS)
async def test_typed_and_generic_calls_give_the_same_result(seed, typed):
    seen = []
    rng, models, tools = generate(seed, seen)
    client = await typed(*tools)
    for name, model in models.items():
        for _ in range(CALLS):
            arguments, method = model.draw(rng), name.capitalize()
            output = await client.generic.invoke(name, json.dumps(arguments))
            response = await client.call(method, model.wire(arguments, is_input=True))

            assert seen.pop() == seen.pop(), (name, arguments)
            expected = model.wire(output, is_input=False)
            assert response == json_format.ParseDict(expected, client.response(method)), name


@pytest.mark.parametrize("seed", SEEDS)
async def test_served_descriptors_equal_the_compiled_proto(seed, typed, tmp_path):
    # Recording other models first leaves reserved numbers and inherited names.
    record(app_in(tmp_path, *generate(seed + 100)[2]))
    app = app_in(tmp_path, *generate(seed)[2])
    assert "reserved" in record(app)

    client = await typed(app)

    assert client.file == compiled(tmp_path / "protos")
    buf("lint", tmp_path / "protos")
    buf("format", "--diff", "--exit-code", tmp_path / "protos")


@pytest.mark.parametrize("seed", SEEDS)
def test_recording_an_unchanged_app_changes_nothing(seed, tmp_path):
    app = app_in(tmp_path, *generate(seed)[2])
    first = record(app), app.contract.read_text()

    again = app_in(tmp_path, *reversed(generate(seed)[2]))

    assert breaking(again) == []
    assert (record(again), app.contract.read_text()) == first
