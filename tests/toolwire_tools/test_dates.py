import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.toolwire_tools.loopback import failure
from toolwire import App
from toolwire.testing import TestClient
from toolwire_client import ToolExecutionFailed
from toolwire_tools import Clock, DateTimeTool

MOMENT = datetime(2026, 4, 5, 15, 2, 7, 123400, UTC)
# What .NET 10's DateTimeOffset.ToString gives in the invariant culture. null is a format error.
DOTNET = Path(__file__).with_name("datetime-formats.jsonl").read_text().splitlines()


def client_at(moment):
    app = App("test", tools=[DateTimeTool])
    app.provide_value(Clock(now=lambda: moment))
    return TestClient(app)


@pytest.fixture
async def client():
    async with client_at(MOMENT) as client:
        yield client


@pytest.mark.parametrize("case", [json.loads(line) for line in DOTNET])
async def test_patterns_agree_with_dotnet(case):
    arguments = {"timezone": case["timezone"], "format": case["format"]}
    async with client_at(datetime.fromisoformat(case["now"])) as client:
        if case["expected"] is None:
            assert (await failure(client, "datetime", **arguments)).reason == "FORMAT_INVALID"
        else:
            assert (await client.invoke("datetime", arguments))["formatted"] == case["expected"]


async def test_defaults_are_utc_and_the_real_clock():
    before = datetime.now(UTC)
    async with TestClient(App("test", tools=[DateTimeTool])) as client:
        output = await client.invoke("datetime")
    moment = datetime.fromisoformat(output["iso"])
    assert before <= moment <= datetime.now(UTC)
    assert (output["formatted"], output["timezone"]) == (f"{moment:%Y-%m-%dT%H:%M:%S}Z", "UTC")


@pytest.mark.parametrize(
    ("written", "name", "time"),
    [
        (" aMERICA/new york ", "America/New_York", "11:02:07-04:00"),
        ("America/São_Paulo", "America/Sao_Paulo", "12:02:07-03:00"),
        ("+05:30", "+05:30", "20:32:07+05:30"),
        ("-0030", "-00:30", "14:32:07-00:30"),
        ("GMT \N{MINUS SIGN}8", "-08:00", "07:02:07-08:00"),
        ("etc/gmt+8", "Etc/GMT+8", "07:02:07-08:00"),
        ("z", "UTC", "15:02:07Z"),
    ],
)
async def test_zones_and_offsets_are_never_labelled_utc(client, written, name, time):
    output = await client.invoke("datetime", {"timezone": written})
    assert (output["timezone"], output["formatted"]) == (name, f"2026-04-05T{time}")
    assert datetime.fromisoformat(output["iso"]) == MOMENT


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("Europe/Pariss", "Europe/Paris"),
        ("tokyo", "Asia/Tokyo"),
        ("Asia/Sydney", "Australia/Sydney"),
        ("Pacific Standard Time", "America/Los_Angeles"),
        ("IST", "Asia/Kolkata, Asia/Jerusalem"),
        ("+25:00", "+14:00"),
        ("+05:60", "+14:00"),
        ("../zones", "IANA"),
    ],
)
async def test_unknown_zone_gets_suggestions(client, written, words):
    error = await failure(client, "datetime", timezone=written)
    assert error.reason == "TIMEZONE_UNKNOWN"
    assert words in error.message


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("YYYY-MM-DD", "2026-04-05"),
        ("HH'Z' \\Z Z", "20Z Z +05:30"),
        ("u", "2026-04-05 15:02:07Z"),
        ("D", "Sunday, 05 April 2026"),
        ("y yy yyyyy M MMM ddd HHH tt gg", "26 26 02026 4 Apr Sun 20 PM A.D."),
        ("h 'o\\'clock'''\"!\"", "8 o'clock!"),
        ("'100%d' d", "100%d 5"),
        ("yyyy年M月d日", "2026年4月5日"),
        ("%d", "5"),
        ("%Y", "2026"),
        ("%Y-%m-%d", "2026-04-05"),
        ("%A, %-d %B at %-I:%M %p %Z", "Sunday, 5 April at 8:32 PM IST"),
        ("%FT%T.%f%z %:z", "2026-04-05T20:32:07.123400+0530 +05:30"),
        ("%j %e %G-W%V-%u %s 5%%", "095  5 2026-W14-7 1775401327 5%"),
        ("It's %H o'clock", "It's 20 o'clock"),
        ("%Y-%m-%dT%H:%M:%SZ", "2026-04-05T20:32:07+05:30"),
        ("%H:%M Zone", "20:32 Zone"),
    ],
)
async def test_patterns(client, pattern, expected):
    output = await client.invoke("datetime", {"timezone": "Asia/Kolkata", "format": pattern})
    assert output["formatted"] == expected


@pytest.mark.parametrize("pattern", ["Q", "HH\\", "HH%", "%%", "%Y %Q", "%Y%", 'HH"'])
async def test_bad_pattern_is_refused(client, pattern):
    assert (await failure(client, "datetime", format=pattern)).reason == "FORMAT_INVALID"


async def test_clock_with_no_zone_is_not_guessed_at():
    async with client_at(datetime(2026, 1, 1)) as client:
        with pytest.raises(ToolExecutionFailed) as caught:
            await client.invoke("datetime")
    assert "tzinfo" in str(caught.value.__cause__)


def test_zones_need_no_system_data():
    script = (
        "import datetime, toolwire_tools.dates.zones as zones;"
        "print(zones.find_zone('asia/kathmandu').utcoffset(datetime.datetime(2026, 1, 1)))"
    )
    env = os.environ | {"PYTHONTZPATH": ""}
    assert subprocess.check_output([sys.executable, "-c", script], env=env).strip() == b"5:45:00"
