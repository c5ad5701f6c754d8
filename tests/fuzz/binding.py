"""Arguments as JSON, for models of many shapes. The rebuilt validator must match pydantic's."""

import json

from pydantic import ValidationError

from tests.schema.test_binding import Everything
from tests.support.costly import Puzzle, Query, deep_filter
from toolwire.errors import Code, Failure
from toolwire.schema.binding import Binder
from toolwire.schema.normalise import needs_no_pass
from toolwire.schema.validators import rebuilt

BINDERS = [Binder(model) for model in (Everything, Query, Puzzle)]
REBUILT = rebuilt(Query.__pydantic_core_schema__, for_large_inputs=True)
SEEDS = [
    b'{"DayCount": "3", "price": 1.50, "pair": [1, {"unit_count": 2e0}], "size": "large"}',
    b'{"pet": {"petKind": "dog"}, "tree": "{\\"node_name\\": \\"a\\"}", "open": {"x": null}}',
    b'{"by_name": {<9<"#": {"unit_count": 1},>> "a": {}}, "ratio": "1e3", "anything": [[]]}',
    deep_filter(depth=2).encode(),
    b'{"filter": <2<{"of": [>>{"op": "eq", "value": "a"}<2<]}>>}',
    b'{"kinds": [<9<{"kind": "k1", "n": #},>> {"kind": "k2"}], "keyed": [{"k3": 1}]}',
    b'{"numbers": [<9<1e40,>> 1], "wide": [<3<{},>> {"option_1": [1]}], "rows": [{}]}',
    b'{"amounts": {"a": "1e-9", "b": 0.<9<1>>}, "text": "\\ud83d"}',
    b'{"chain": {"next": {"next": {"size": 1}}}, "nest": [[1, []]], "ratio": "1/3"}',
]
MAX_BYTES = 64 * 1024
SECONDS = 4
# A union that nothing tells apart is tried for this long, however short the input.
BASE_SECONDS = 0.4


def outcome(validator, text):
    try:
        return repr(validator.validate_json(text))
    except ValidationError:
        return None


def check(data):
    text = data.decode(errors="replace")
    for binder in BINDERS:
        if needs_no_pass(text, binder._shapes, 64):
            assert binder.read(text, 64) == json.loads(text)
        try:
            binder.bind(text, 64)
        except Failure as failure:
            if failure.code is not Code.TOOL_INPUT_INVALID or not failure.violations:
                raise
    if text.count("[") < 8 and len(text) < 2000:  # Or pydantic's own would never end.
        assert outcome(REBUILT, text) == outcome(Query.__pydantic_validator__, text)
