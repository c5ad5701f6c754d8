"""`buf breaking`, as `make lint` runs it, against the released protos."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.typed import BUF

RELEASED = "protos-790eadb.binpb"
FIELD = "  string description = 2;\n"


def wire_losses(protos, image=RELEASED):
    command = [BUF, "breaking", protos, "--against", Path(__file__).with_name(image)]
    result = subprocess.run(command, capture_output=True, text=True)
    return (result.stdout + result.stderr).splitlines() if result.returncode else []


def edited(folder, old, new):
    protos = shutil.copytree(ROOT / "protos", folder / "protos")
    file = protos / "toolwire/v1/errors.proto"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))
    return protos


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (FIELD, "  string text = 2;\n", 'changed name from "description" to "text"'),
        (FIELD, "", '"description" on message "Violation" was deleted'),
        # These two are safe on the wire, and break only generated code.
        (FIELD, '  reserved 2;\n  reserved "description";\n', "was deleted"),
        ('go_package = "', 'go_package = "moved/', 'option "go_package" changed'),
    ],
    ids=["renamed", "removed", "reserved", "moved"],
)
def test_change_that_breaks_stubs_is_reported(old, new, complaint, tmp_path):
    assert complaint in "\n".join(wire_losses(edited(tmp_path, old, new)))


@pytest.mark.parametrize("image", [RELEASED, "protos.binpb"])
def test_new_field_passes(tmp_path, image):
    assert wire_losses(edited(tmp_path, FIELD, FIELD + "  string added = 999;\n"), image) == []
