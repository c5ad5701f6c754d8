"""Fuzz targets for the parsers: `python -m tests.fuzz TARGET`. It needs atheris.

A target is a module here that has:

    SEEDS       inputs to start from, as bytes
    MAX_BYTES   the size of the longest input
    SECONDS     the CPU time that an input of that size may take, slowed as it is by atheris
    check(data) which raises if the parser does anything that its docs do not allow

A fuzzer makes short inputs, and quadratic cost shows only in long ones. So `<3<ab>>` in an input
stands for `ab` 4**3 times, and each `#` in such a piece for the number of the repetition.
"""

import pkgutil
import re

TARGETS = [m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith(("_", "test_"))]

_REPEAT = re.compile(rb"<(\d)<(.+?)>>", re.DOTALL)


def expand(data, max_bytes):
    """All pieces have one limit on their repetitions, so that brackets stay balanced."""
    size = sum(len(piece) + 5 * piece.count(b"#") for _, piece in _REPEAT.findall(data))

    def repeat(found):
        times = min(4 ** int(found[1]), (max_bytes - len(data)) // size)
        if b"#" not in found[2]:
            return found[2] * times
        return b"".join(found[2].replace(b"#", b"%d" % n) for n in range(times))

    return _REPEAT.sub(repeat, data)[:max_bytes]
