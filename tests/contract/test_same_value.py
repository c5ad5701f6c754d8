"""For random tools and values, a typed call gives what a generic one does, or fails clearly."""

import json
from collections import Counter, OrderedDict
from datetime import UTC, datetime
from functools import cache

import pytest
from google.protobuf import json_format
from pydantic import BaseModel

from tests.contract.generated import AWKWARD, Dice, Model, Unfit
from tests.support.typed import Refused
from toolwire import tool

SEEDS = range(2)
CALLS = 4


class Pair:
    """A random model that holds one kind for sure, a tool that takes it, and one that gives it."""

    def __init__(self, rng, index, holding):
        self.model, self.value = Model(rng, depth=2, holding=holding), None
        self.take, self.give = f"take{index}", f"give{index}"
        annotation = self.model.annotation

        @tool(name=self.take, description="Keeps the value.")
        async def take(input: annotation) -> None:
            self.value = input

        @tool(name=self.give, description="Gives the value.")
        async def give() -> annotation:
            return self.value

        self.tools = [take, give]


@cache
def pairs_of(seed):
    rng = Dice(seed, awkward=True)
    return [Pair(rng, index, kind) for index, kind in enumerate(AWKWARD)]


def exactly(value):
    """Tells apart what `==` does not, such as 1 from 1.0, 0.0 from -0.0 and 1.0 from 1.00."""
    match value:
        case BaseModel():
            return type(value), exactly(dict(value))
        case OrderedDict():
            return OrderedDict, exactly(list(value.items()))
        case dict():
            return {repr(key): exactly(each) for key, each in value.items()}
        case list() | tuple():
            return type(value), list(map(exactly, value))
        case set() | frozenset():
            return type(value), set(map(repr, value))
        case datetime() if value.tzinfo:
            return repr(value.astimezone(UTC))  # A Timestamp is an instant.
    return repr(value)


@pytest.mark.parametrize("seed", SEEDS)
async def test_typed_call_has_the_generic_calls_value_or_fails(seed, shared, typed_tools, set_zone):
    pairs, outcomes = pairs_of(seed), Counter()
    client = await typed_tools(*(each for pair in pairs for each in pair.tools))
    inputs, outputs = Dice(seed), Dice(seed, for_output=True)
    for pair in pairs * CALLS:
        set_zone(inputs.choice(["UTC0", "JST-9"]))
        model, take, give = pair.model, pair.take.capitalize(), pair.give.capitalize()

        arguments = model.draw(inputs)
        await client.generic.invoke(pair.take, json.dumps(arguments))
        generic, pair.value = pair.value, None
        await client.call(take, model.wire(arguments, is_input=True))
        assert exactly(pair.value) == exactly(generic), arguments

        pair.value = model.annotation.model_validate_json(json.dumps(model.draw(outputs)))
        output = await client.generic.invoke(pair.give)
        try:
            # A shared message has a request's presence in a response too.
            expected = json_format.ParseDict(model.wire(output, shared), client.response(give))
        except Unfit:
            with pytest.raises(Refused, match="does not fit the typed response at") as refused:
                await client.call(give)
            outcomes[refused.value.reason] += 1
        else:
            response = await client.call(give)
            assert json_format.MessageToJson(response, sort_keys=True) == json_format.MessageToJson(
                expected, sort_keys=True
            ), output
            outcomes["same"] += 1
    assert outcomes.keys() == {"same", "OUTPUT_NOT_REPRESENTABLE"}
