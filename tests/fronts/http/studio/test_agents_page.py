import re

import pytest
from playwright.async_api import expect

from tests.fronts.http.common import BIG
from tests.support import eventually

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]


def call_of(page, tool):
    return page.get_by_role("region", name=f"Call of {tool}", exact=True).last


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def say(page, text):
    await expect(button(page, "Send")).to_be_visible()
    await page.get_by_label("Message").fill(text)
    await page.keyboard.press("Enter")


async def test_live_run_streams_into_cards_and_a_waterfall(page, live):
    await page.goto(f"{live.url}/#/agents")
    await expect(page.get_by_role("navigation", name="Past runs")).to_contain_text("--database")
    await say(page, f"Where is order {BIG}?")
    waterfall = page.get_by_label("Waterfall")
    await expect(waterfall).to_contain_text("1,200 tokens in · 80 out")
    await expect(page.get_by_role("log")).to_contain_text(f"Order {BIG} was damaged in transit")
    await expect(waterfall.get_by_role("listitem")).to_contain_text(
        ["Model, turn 1", "find_order", "refund_policy", "Model, turn 2"]
    )
    trace_id = await waterfall.locator("code").text_content()
    assert re.search(rf"find_order.* trace_id={trace_id}", live.log)
    found = call_of(page, "find_order")
    await expect(found.locator("summary")).to_contain_text(re.compile(r"\d m?s"))
    await found.locator("summary").click()
    await expect(found.locator("pre")).to_contain_text([str(BIG), str(BIG)])

    await say(page, "<i>Thanks</i>")
    await expect(page.get_by_role("log")).to_contain_text(
        f"You have said: Where is order {BIG}? | <i>Thanks</i>"
    )
    await button(page, "New chat").click()
    await say(page, "Hello")
    await expect(page.get_by_role("log")).to_contain_text("You have said: Hello")


async def test_stop_cancels_a_live_run_and_its_tool(page, live):
    await page.goto(f"{live.url}/#/agents/support")
    await say(page, "Find order 0")
    await expect(call_of(page, "find_order")).to_contain_text("Searching the warehouse")
    await expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.5")
    await button(page, "Stop").click()
    await expect(page.get_by_role("log")).to_contain_text("The run was stopped.")
    await eventually(lambda: re.search(r"find_order.*Cancelled", live.log))


async def test_stored_run_is_approved_denied_stopped_and_reopened(page, start_helpdesk, tmp_path):
    database = ("--database", f"sqlite:///{tmp_path}/runs.db")
    chat, past = page.get_by_role("log"), page.get_by_role("navigation", name="Past runs")
    with start_helpdesk(*database) as first:
        await page.goto(f"{first.url}/#/agents")
        await say(page, "Please refund order 1042.")
        await expect(call_of(page, "refund")).to_contain_text("Needs your approval")
        await expect(past).to_contain_text("Waiting")
        await page.reload()
        await expect(call_of(page, "refund")).to_contain_text('"amount": "49.90"')
        assert first.stop() == 0
    await expect(page.get_by_role("status")).to_contain_text("not answering")

    with start_helpdesk(*database, "--http-port", first.url.rpartition(":")[2]):
        await expect(page.get_by_role("status")).to_be_hidden()
        await button(page, "Approve").click()
        await expect(call_of(page, "refund")).to_contain_text("Approved by anonymous")
        await expect(chat).to_contain_text("""outcome: {"result":"Refunded €49.90."}""")
        await expect(page.get_by_label("Waterfall")).to_contain_text("refund, waiting")

        await say(page, "Also refund order 7")
        await page.get_by_label("Reason to deny").fill("Too late")
        await button(page, "Deny").click()
        await expect(call_of(page, "refund")).to_contain_text("ToolCallDenied")
        await expect(chat).to_contain_text(re.compile(r"outcome: .*Too late"))

        await say(page, "Find order 0")
        await expect(call_of(page, "find_order")).to_contain_text("Searching the warehouse")
        await page.keyboard.press("Escape")
        await expect(chat).to_contain_text("The run was stopped.")
        await expect(past.get_by_role("link").first).to_contain_text("Stopped")

        await button(page, "New chat").click()
        await expect(chat.get_by_role("article")).to_have_count(0)
        await past.get_by_role("link", name="Also refund").click()
        await expect(chat.get_by_role("article")).to_have_count(3)
        await say(page, "Thanks")
        await expect(chat).to_contain_text("Also refund order 7 | Find order 0 | Thanks")


KEYS = """
version = 1
keys.ada = {key = "key-of-ada", tenant = "acme"}
keys.grace = {key = "key-of-grace", tenant = "acme", scopes = ["accounts"]}
"""


async def test_holder_of_the_scope_finds_and_approves_anothers_call(page, start_helpdesk, tmp_path):
    async def use_token(token):
        await page.get_by_label("Token", exact=True).fill(token)
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("dialog")).to_be_hidden()

    (tmp_path / "keys.toml").write_text(KEYS)
    database = f"sqlite:///{tmp_path}/runs.db"
    with start_helpdesk(
        "--database", database, "--api-keys-file", tmp_path / "keys.toml"
    ) as server:
        await page.goto(f"{server.url}/#/agents")
        await use_token("key-of-ada")
        await say(page, "Close \u202enimda")
        call = call_of(page, "close_account")
        await expect(call.locator("pre")).to_contain_text(r"\u202enimda")
        await button(page, "Approve").click()
        await expect(call.get_by_role("alert")).to_contain_text("accounts")

        await button(page, "New chat").click()
        await button(page, "ada").click()
        await use_token("key-of-grace")
        await page.get_by_role("link", name="Waiting").click()
        await button(page, "Approve").click()
        await expect(call).to_contain_text("Approved by grace")
        await expect(call).to_contain_text("Closed.")
        await expect(page.get_by_label("Message")).to_be_hidden()
