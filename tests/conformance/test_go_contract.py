"""A Go caller's build catches a wrong field, and the built caller outlives edits to the app."""

import pytest

from tests.support.processes import serving

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]

APP = '''
from pydantic import BaseModel
from toolwire import App, tool

class Division(BaseModel):
    {inputs}

class Answer(BaseModel):
    {outputs}

@tool
async def divide(input: Division) -> Answer:
    """Divides."""
    quotient, remainder = divmod(input.dividend, input.divisor)
    return Answer(quotient=quotient, remainder=remainder)

app = App("maths", tools=[divide], contract="toolwire.lock.json")
'''
BEFORE = APP.format(inputs="dividend: int; divisor: int", outputs="quotient: int; remainder: int")
AFTER = APP.format(
    inputs="divisor: int; precision: int = 0; dividend: int",
    outputs="base: int = 10; remainder: int; quotient: int",
)

CALLER = """
package main

import (
	"context"
	"fmt"
	"os"

	"toolwire"

	maths "example/gen/maths/v1"
)

func main() {
	client, _ := toolwire.NewClient(os.Getenv("TOOLWIRE_SERVER"), toolwire.Options{})
	request := &maths.DivideRequest{Dividend: new(int64(17)), Divisor: new(int64(5))}
	answer, err := maths.NewToolServiceClient(client.Conn()).Divide(context.Background(), request)
	fmt.Print(answer.GetQuotient(), " remainder ", answer.GetRemainder(), " ", toolwire.CodeOf(err))
}
"""


@pytest.fixture
def project(workspace, tmp_path):
    (tmp_path / "app.py").write_text(BEFORE)
    (tmp_path / "main.go").write_text(CALLER)
    workspace.shell("toolwire proto app.py --out proto", tmp_path)
    workspace.start_go_project(tmp_path)
    return tmp_path


def test_caller_built_before_fields_were_reordered_and_added_still_works(workspace, project):
    def answer_from(source):
        (project / "app.py").write_text(source)
        workspace.shell("toolwire proto app.py --out proto", project)
        with serving(project / "app.py") as server:
            return workspace.shell("./caller", project, TOOLWIRE_SERVER=server.address).strip()

    workspace.shell("go build -o caller", project)
    assert answer_from(BEFORE) == "3 remainder 2"
    assert answer_from(AFTER) == "3 remainder 2"

    # It is the lock that saves the caller: numbered afresh, the same edit breaks it.
    (project / "toolwire.lock.json").unlink()
    assert answer_from(AFTER) != "3 remainder 2"


def test_wrong_field_fails_the_build(workspace, project):
    (project / "main.go").write_text(CALLER.replace("Divisor:", "Denominator:"))
    with pytest.raises(AssertionError, match="unknown field Denominator"):
        workspace.shell("go build -o caller", project)
