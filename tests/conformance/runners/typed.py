"""Takes the steps that are about streams, files and typed agents, with any Python client."""

import hashlib
import json

from conformance_sdk.v1 import agents_pb2, agents_pb2_grpc, tools_pb2, tools_pb2_grpc
from either import done, each, entered, read_line


class Typed:
    def __init__(self, client, step, options, events):
        self.client, self.step, self.options, self.events = client, step, options, events
        self.tools = client.typed(tools_pb2_grpc.ToolServiceStub)
        self.agents = client.typed(agents_pb2_grpc.AgentServiceStub)
        self.numbers = []

    async def stream_tool(self):
        arguments, output = json.loads(self.step["input"]), {}
        stream = self.client.stream_tool(self.step["name"], arguments, **self.options)
        async with entered(stream) as events:
            async for event in each(events):
                self.count(kind := event.WhichOneof("event"))
                if kind == "progress":
                    output["progress"] = f"{event.progress.message} {event.progress.fraction}"
                elif kind == "completed":
                    output |= json.loads(event.completed.output_json)
                elif await self.leaves_at(json.loads(event.item.output_json)["number"]):
                    break
        return output | {"numbers": " ".join(self.numbers)}

    async def stream(self):
        request = tools_pb2.WatchRowsRequest(**json.loads(self.step["input"]))
        async with entered(self.tools.WatchRows(request, **self.options)) as rows:
            async for row in each(rows):
                self.count("item")
                if await self.leaves_at(row.number):
                    break
        return {"numbers": " ".join(self.numbers)}

    async def mirror(self):
        data = bytes(index % 251 for index in range(self.step["size"]))
        request = tools_pb2.MirrorRequest(file={"data": data, "media_type": "application/pdf"})
        response = await done(self.tools.Mirror(request))
        return {"sha256": hashlib.sha256(response.file.data).hexdigest()}

    async def run(self):
        request = agents_pb2.RunObedientRequest(input=self.step["input"])
        async with entered(self.agents.RunObedient(request, **self.options)) as events:
            async for event in each(events):
                if self.note(event) == "tool_call_started" and await self.leaves():
                    break
        return {"text": event.run_completed.text}

    async def watch(self):
        request = agents_pb2.WatchObedientRequest(run_id="unknown")
        if self.step["input"]:
            start = agents_pb2.StartObedientRequest(input=self.step["input"])
            request.run_id = (await done(self.agents.StartObedient(start, **self.options))).run_id
        for until in ("run_started", ""):
            async with entered(self.agents.WatchObedient(request, **self.options)) as events:
                async for event in each(events):
                    if self.note(event) == until:
                        request.after_sequence = event.sequence
                        break
        return {"text": event.run_completed.text}

    def count(self, kind):
        self.events.append(f"{len(self.events) + 1} {kind}")

    def note(self, event):
        self.events.append(f"{event.sequence} {(kind := event.WhichOneof('event'))}")
        return kind

    async def leaves_at(self, number):
        self.numbers.append(str(number))
        return len(self.numbers) == 3 and await self.leaves()

    async def leaves(self):
        return self.step.get("leave") and await read_line()
