// Lists and calls tools with the official client. Takes the calls as JSON, then a URL or a command.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [calls, target, ...args] = process.argv.slice(2);
const client = new Client({ name: "caller", version: "1" });
await client.connect(
  target.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args }),
);

const progress = [];
const call = (name, input) =>
  client.callTool(
    { name, arguments: input },
    { onprogress: ({ message }) => progress.push(message) },
  );
const seen = { tools: (await client.listTools()).tools, progress };
for (const [key, [name, input]] of Object.entries(JSON.parse(calls))) {
  seen[key] = await call(name, input);
}
await client.close();
console.log(JSON.stringify(seen));
