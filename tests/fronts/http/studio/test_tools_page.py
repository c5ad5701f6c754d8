import json
import os
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.conformance.projects import Workspace
from tests.fronts.http.common import BIG
from tests.support.conda import conda_program

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]

MARKUP = '<img src=x onerror=alert(1)> it\'s `$HOME` \\ "quoted"\nnext line'


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def field(page, name):
    return page.get_by_label(name, exact=True)


async def result_of_call(page):
    await page.keyboard.press("Control+Enter")
    await expect(card(page, "Result").get_by_text("OK", exact=True)).to_be_visible()
    return json.loads(await card(page, "Result").locator("pre").text_content())


async def test_form_call_shows_errors_by_their_fields_and_keeps_every_digit(page, live):
    await page.goto(f"{live.url}/#/tools/place_order")
    await expect(field(page, "shipping")).to_have_value("standard")
    await expect(card(page, "Input").get_by_role("row", name="quantity")).to_contain_text("≤ 99")
    for sku in ("dropped", "LAMP-2", "DESK-1"):
        await page.get_by_role("button", name="Add an item").click()
        await page.keyboard.type(sku)
    await page.get_by_role("button", name="Remove").first.click()
    await field(page, "quantity").last.fill("100")
    await page.get_by_role("button", name="Call", exact=True).click()

    await expect(card(page, "Result")).to_contain_text("ToolInputInvalid")
    await expect(field(page, "customer_id")).to_be_focused()
    await expect(field(page, "customer_id")).to_have_accessible_description("Field required")
    await expect(field(page, "quantity").last).to_have_accessible_description(
        "Input should be less than or equal to 99"
    )
    await expect(field(page, "quantity").first).to_have_attribute("aria-invalid", "false")

    await field(page, "customer_id").fill(str(BIG))
    await field(page, "quantity").last.fill("3")
    await field(page, "shipping").select_option("express")
    await field(page, "gift").check()
    await field(page, "discount").fill("0.1000000000000000001")
    await field(page, "labels").fill(f'{{"batch": {BIG}}}')
    for city in ("Oslo", "Paris"):
        await page.get_by_role("button", name="Set", exact=True).click()
        await page.keyboard.type(city)
    assert await result_of_call(page) == {
        "customer_id": BIG,
        "items": [{"sku": "LAMP-2", "quantity": 1}, {"sku": "DESK-1", "quantity": 3}],
        "shipping": "express",
        "gift": True,
        "address": {"city": "Oslo", "forward_to": {"city": "Paris", "forward_to": None}},
        "discount": "0.1000000000000000001",
        "labels": {"batch": BIG},
    }
    await expect(page.locator("[aria-invalid=true]")).to_have_count(0)


async def test_moving_between_json_and_the_form_changes_nothing(page, live):
    await page.goto(f"{live.url}/#/tools/place_order")
    as_form, as_json = (page.get_by_role("tab", name=name) for name in ("Form", "JSON"))
    source = field(page, "Arguments as JSON")
    await as_json.click()
    for text, fault in [("{", "not a JSON object"), ('{"colour": 1}', "no field for")]:
        await source.fill(text)
        await as_form.click()
        await expect(page.get_by_role("alert")).to_contain_text(fault)
        await expect(source).to_have_value(text)
    arguments = {"customer_id": BIG, "items": [{"sku": ""}], "shipping": "pigeon", "address": None}
    await source.fill(json.dumps(arguments))
    await as_form.click()
    await expect(field(page, "customer_id")).to_have_value(str(BIG))
    await page.keyboard.press("ArrowRight")
    assert json.loads(await source.input_value()) == arguments
    await card(page, "Output").get_by_role("tab", name="Schema").click()
    assert (
        "items" in json.loads(await card(page, "Output").locator("pre").text_content())["required"]
    )


async def test_keyboard_finds_and_calls_a_tool_whose_text_stays_text(page, live):
    await page.goto(f"{live.url}/#/tools/refund")
    await expect(page.get_by_text("Needs approval")).to_be_visible()
    await page.keyboard.press("/")
    await page.keyboard.type("REPEATS")
    await expect(page.get_by_role("navigation", name="Tools").get_by_role("link")).to_have_count(1)
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("main")).to_contain_text("Repeats <b>any</b> text.")
    await page.keyboard.press("Tab")
    await page.keyboard.press("Tab")
    await page.keyboard.insert_text(MARKUP)
    assert await result_of_call(page) == {"result": MARKUP}
    await expect(page.get_by_role("main").locator("img, b")).to_have_count(0)


GO_PROGRAM = """package main

import (
	"context"
	"encoding/json"
	"os"

	"toolwire"
)

func call(ctx context.Context) error {
%s
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(output)
}

func main() {
	if err := call(context.Background()); err != nil {
		panic(err)
	}
}
"""
PRINT_IN_NODE = """
console.log(JSON.stringify(output, (_, v) => (typeof v === "bigint" ? `<${v}>` : v))
  .replace(/"<(\\d+)>"/g, "$1"));
client.close();
"""


@pytest.fixture
def run_copied(tmp_path):
    """Runs a copied call in a project that has the clients, and returns the tool's output."""
    workspace, project = Workspace(tmp_path), tmp_path / "project"
    project.mkdir()
    (project / "package.json").write_text("{}")
    workspace.build("typescript")
    workspace.shell(
        'npm install "$TOOLWIRE"/clients/typescript/*.tgz && go mod init copied', project
    )
    workspace.follow("go", "Add it to a project", project)
    grpcurl = Path(conda_program("grpcurl")).parent
    programs = {
        "grpcurl": ("call.sh", "%s", f'PATH="{grpcurl}{os.pathsep}$PATH" sh'),
        "Go": ("call.go", GO_PROGRAM, "go run"),
        "TypeScript": ("call.mjs", "%s" + PRINT_IN_NODE, "node"),
        "Python": ("call.py", "%s\nimport json; print(json.dumps(output))", "python"),
    }

    def run(language, code, token):
        name, program, command = programs[language]
        (project / name).write_text(program % code)
        workspace.shell(f"{command} {name} > output", project, TOOLWIRE_TOKEN=token)
        output = json.loads((project / "output").read_text())
        # grpcurl prints the call's id, and then its output as JSON text.
        return json.loads([*output.values()][1]) if language == "grpcurl" else output

    return run


async def test_token_is_asked_for_and_copied_calls_run_without_holding_it(
    page, start_helpdesk, run_copied
):
    with start_helpdesk(env={"TOOLWIRE_API_KEYS": "hunter2"}) as server:
        await page.goto(f"{server.url}/#/tools/place_order")
        await field(page, "Token").fill("wrong")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("dialog")).to_contain_text("did not accept")
        await field(page, "Token").fill("hunter2")
        await page.keyboard.press("Enter")
        await page.get_by_role("button", name="Add an item").click()
        for number, text in [(7, MARKUP), (BIG, "it's")]:
            await field(page, "sku").fill(text)
            await field(page, "customer_id").fill(str(number))
            expected = await result_of_call(page)
            assert (expected["customer_id"], expected["items"][0]["sku"]) == (number, text)
            for language in ("grpcurl", "Go", "TypeScript", "Python"):
                await page.get_by_role("tab", name=language, exact=True).click()
                await page.get_by_role("button", name="Copy the code").click()
                code = await page.evaluate("navigator.clipboard.readText()")
                assert "hunter2" not in code
                assert run_copied(language, code, "hunter2") == expected
