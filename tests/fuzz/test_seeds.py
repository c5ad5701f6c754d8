import importlib

import pytest

from tests.fuzz import TARGETS, expand


@pytest.mark.parametrize("name", TARGETS)
def test_target_passes_its_seeds(name):
    target = importlib.import_module(f"tests.fuzz.{name}")
    assert target.SEEDS
    for seed in target.SEEDS:
        target.check(expand(seed, min(target.MAX_BYTES, 4096)))


def test_short_input_stands_for_a_long_one():
    assert expand(b"[<1<#,>>]", 100) == b"[0,1,2,3,]"
    assert expand(b"<9<(>>1<9<)>>", 33) == b"(" * 10 + b"1" + b")" * 10
