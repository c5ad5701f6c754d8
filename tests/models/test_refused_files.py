"""A caller's file that the model cannot take."""

from dataclasses import replace

import pytest

from tests.models.common import completed, reason
from tests.support import bodies, events_of
from tests.support.model_servers import HttpError, ModelServer
from tests.support.model_servers.files import STARTS
from toolwire import Agent, App, File
from toolwire.models import FallbackModel, Model, ProviderModel, UserMessage
from toolwire.schema.files import describe
from toolwire.testing import TestClient
from toolwire_client import InvalidRequest

PNG = File(STARTS["image/png"] + b"dots", "image/png", "parcel.png")
SHEET = File(b"\xd0\xcf\x11\xe0", "application/vnd.ms-excel", "claims.xls")
NOTE = File(b"Fragile.", "text/plain", "note.txt")
NO_IMAGES = HttpError(400, "m is not a multimodal model")


def app_on(model, **options):
    return App("test", agents=[Agent("agent", "", model, **options)])


def with_files(request, change):
    messages = [
        replace(each, files=tuple(filter(None, map(change, each.files))))
        if isinstance(each, UserMessage)
        else each
        for each in request.messages
    ]
    return replace(request, messages=messages)


def changing(change):
    async def middleware(request, call_next):
        return await call_next(with_files(request, change))

    return [middleware]


@pytest.mark.parametrize(
    ("provider", "file", "cause"),
    [
        ("anthropic", SHEET, "takes no application/vnd.ms-excel"),
        ("deepseek", PNG, "takes no image/png"),
        ("openai", File(STARTS["audio/wav"], "audio/wav"), "takes no audio/wav"),
        ("vllm", File("Zoë".encode("cp1252"), "text/csv"), "not text in UTF-8"),
        ("vllm", File("Zoe".encode("utf-16-le"), "text/csv"), "not text in UTF-8"),
        ("vllm", File(b"\xe9", "text/csv; charset=cp9999"), "its declared charset"),
        ("vllm", File("".encode("utf-8-sig"), "text/csv"), "It is empty"),
    ],
)
async def test_it_is_refused_before_the_run_starts(provider, file, cause):
    async with ModelServer(provider, []) as server, TestClient(app_on(server.model())) as client:
        with pytest.raises(InvalidRequest, match=cause) as raised:
            await events_of(client, files=[NOTE, file])
    assert f"files[1]: {provider}/stand-in cannot take {describe(file)}" in str(raised.value)
    assert (raised.value.reason, server.requests) == ("FILE_NOT_ACCEPTED", [])


async def test_durable_run_is_refused_or_fails_and_its_conversation_goes_on(tmp_path):
    async def last_event(client, *files):
        run = await client.start_run("agent", "Go.", files=files, conversation_id="c")
        async with client.watch_run(run.run_id) as watch:
            return [event async for event in watch][-1]

    async with (
        ModelServer("vllm", [NO_IMAGES, NO_IMAGES, "Read."]) as server,
        TestClient(app_on(server.model()), database=f"sqlite:///{tmp_path}/runs.db") as client,
    ):
        with pytest.raises(InvalidRequest, match=r"claims\.xls"):
            await last_event(client, SHEET)
        error = (await last_event(client, PNG)).run_failed.error
        assert (error.reason, describe(PNG) in error.message) == ("FILE_NOT_ACCEPTED", True)
        assert (await last_event(client, NOTE)).run_completed.text == "Read."
    assert f"{describe(PNG)} Its content is not shown." in str(server.requests[-1].body)


@pytest.mark.parametrize("files", [[], [NOTE]])
async def test_it_is_described_in_a_history_even_if_middleware_has_changed_it(host, files):
    rename = changing(lambda file: replace(file, name=file.name.upper()))
    client, server = await host("deepseek", ["Read."], model_middleware=rename)
    events = await events_of(client, files=[PNG])
    assert (reason(events), server.requests) == ("FILE_NOT_ACCEPTED", [])
    completed(await events_of(client, files=files, history=events[-1].run_failed.messages))
    assert "Its content is not shown." in str(server.requests[0].body)


@pytest.mark.parametrize(
    ("provider", "turns", "middleware"),
    [("deepseek", [], []), ("deepseek", [], changing(lambda f: f)), ("vllm", [NO_IMAGES], [])],
)
async def test_it_goes_to_a_fallback_that_takes_it(serve, provider, turns, middleware):
    async with ModelServer(provider, turns) as first, ModelServer("groq", ["Seen."]) as second:
        model = FallbackModel([first.model(), second.model()])
        client = await serve(app_on(model, model_middleware=middleware))
        events = await events_of(client, files=[PNG])
    assert completed(events).text == "Seen."
    assert bodies(events, "turn_started")[-1].cause.reason == "FILE_NOT_ACCEPTED"
    assert second.requests[0].files == [("image/png", PNG.data)]


async def test_fallback_that_cannot_take_it_is_never_asked(serve):
    async with ModelServer("groq", [HttpError(401)]) as first, ModelServer("deepseek", []) as last:
        client = await serve(app_on(FallbackModel([first.model(), last.model()])))
        assert reason(await events_of(client, files=[PNG])) == "KEY_REJECTED"
        with pytest.raises(InvalidRequest, match=r"claims\.xls"):
            await events_of(client, files=[SHEET])
    assert last.requests == []


@pytest.mark.parametrize("made", [None, NOTE], ids=["dropped", "converted"])
async def test_middleware_may_drop_or_convert_it(host, made):
    client, server = await host("deepseek", ["Read."], model_middleware=changing(lambda _: made))
    completed(await events_of(client, files=[SHEET]))
    assert ("Fragile." in str(server.requests[0].body)) == bool(made)


@pytest.mark.parametrize("is_subclass", [False, True])
async def test_model_of_your_own_may_convert_it(serve, is_subclass):
    class Wrapper(Model):
        async def respond(self, request, on_text):
            return await inner.respond(with_files(request, lambda _: NOTE), on_text)

    class Subclass(ProviderModel):
        respond = Wrapper.respond

    async with ModelServer("deepseek", ["Read."]) as server:
        inner = server.model()
        client = await serve(app_on(Subclass("vllm/m") if is_subclass else Wrapper()))
        completed(await events_of(client, files=[SHEET]))
        await inner.aclose()
    assert "Fragile." in str(server.requests[0].body)
