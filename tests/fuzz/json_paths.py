"""The `json_extract` tool. An input is a line with a path, then a document."""

import json

from toolwire import ToolError
from toolwire_tools.json_extract import JsonExtractInput, JsonExtractTool

SEEDS = [
    b'$.a[-1].b\n{"a": [null, {"b": [1.5, 1e400, 9007199254740993.0, "\\ud83d", true]}]}',
    b"""["a.b"].'it\\'s'.0.x\n```json\n{"a.b": {"it's": [{"y": -0}]}}\n```""",
    b'"\\ud83d".c\n\xef\xbb\xbf{"\\ud83d": [NaN, "[[["]}',
    b"<2<[0]>>\n<2<[>>1<2<]>>",
    b'\n{<9<"#": 0.#,>>"": []}',
]
MAX_BYTES = 256 * 1024
SECONDS = 3

REASONS = ("JSON_INVALID", "JSON_TOO_DEEP", "JSON_TOO_LARGE", "PATH_INVALID")


def check(data):
    path, _, document = data.decode(errors="replace").partition("\n")
    try:
        output = JsonExtractTool().execute(JsonExtractInput(document, path[:1000]), None)
    except ToolError as error:
        if error.reason not in REASONS:
            raise
    else:
        assert json.loads(output.model_dump_json())["value"] == output.value
        assert output.found or output.note
