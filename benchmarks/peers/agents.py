"""Streams runs in-process: `python -m benchmarks.peers.agents NAME`.

Each line of stdin is a job, and is answered by a line with its outcome. A failed run ends the
process. The stand-in model refuses a request whose tool results are wrong.
"""

import asyncio
import json
import os
import sys
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import uvloop

from benchmarks.workload import ANSWER, INSTRUCTIONS, weather

# Takes the user's message, and yields the answer's text as it arrives.
Run = Callable[[str], AsyncIterator[str]]


def openai_client() -> Any:
    from openai import AsyncOpenAI, DefaultAioHttpClient

    return AsyncOpenAI(http_client=DefaultAioHttpClient(), max_retries=0)


def pydantic_ai() -> Run:
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("stand-in", provider=OpenAIProvider(openai_client=openai_client()))
    agent = Agent(model, instructions=INSTRUCTIONS, tools=[weather])

    async def run(input: str) -> AsyncIterator[str]:
        async with agent.run_stream(input) as result:
            async for text in result.stream_text(delta=True, debounce_by=None):
                yield text

    return run


def openai_agents() -> Run:
    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool

    model = OpenAIChatCompletionsModel("stand-in", openai_client())
    agent = Agent("bench", instructions=INSTRUCTIONS, model=model, tools=[function_tool(weather)])

    async def run(input: str) -> AsyncIterator[str]:
        async for event in Runner.run_streamed(agent, input).stream_events():
            is_raw = event.type == "raw_response_event"
            if is_raw and event.data.type == "response.output_text.delta":
                yield event.data.delta

    return run


def httpx_loop() -> Run:
    """The least that works against this one model: no validation, limits, events or retries."""
    import httpx

    client = httpx.AsyncClient(base_url=os.environ["OPENAI_BASE_URL"], timeout=60)
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    function = {"name": "weather", "description": weather.__doc__, "parameters": schema}
    body = {"model": "stand-in", "stream": True}
    body["tools"] = [{"type": "function", "function": function}]

    async def deltas(messages: list[Any]) -> AsyncIterator[Any]:
        request = body | {"messages": messages}
        async with client.stream("POST", "/chat/completions", json=request) as response:
            async for line in response.raise_for_status().aiter_lines():
                if line.startswith("data: {"):
                    for choice in json.loads(line[6:])["choices"]:
                        yield choice["delta"]

    async def run(input: str) -> AsyncIterator[str]:
        messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": input}]
        while True:
            call = None
            async for delta in deltas(messages):
                if text := delta.get("content"):
                    yield text
                for piece in delta.get("tool_calls", ()):
                    if call is None:
                        call = piece
                    else:
                        call["function"]["arguments"] += piece["function"]["arguments"]
            if call is None:
                return
            output = await weather(**json.loads(call["function"]["arguments"]))
            messages += [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": output.model_dump_json()},
            ]

    return run


async def work(run: Run, input: str, concurrency: int, seconds: float) -> dict[str, Any]:
    latencies, start = [], time.perf_counter()

    async def worker() -> None:
        while (began := time.perf_counter()) < start + seconds:
            answer = "".join([text async for text in run(input)])
            if answer != ANSWER:
                raise RuntimeError(f"The answer is {answer!r}.")
            latencies.append(time.perf_counter() - began)

    await asyncio.gather(*(worker() for _ in range(concurrency)))
    return {"latencies": latencies, "seconds": time.perf_counter() - start}


async def main(name: str) -> None:
    run = {make.__name__: make for make in (pydantic_ai, openai_agents, httpx_loop)}[name]()
    while line := await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(await work(run, **json.loads(line))), flush=True)


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1]))
