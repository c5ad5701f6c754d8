// Lists and calls the demo tools with the official client. Takes a URL, or a command to start.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [target, ...args] = process.argv.slice(2);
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
const seen = {
  tools: (await client.listTools()).tools,
  weather: await call("weather", { city: "Oslo" }),
  missing: await call("weather", { city: "Atlantis" }),
  expenses: await call("expense_search", {}),
  time: await call("server_time", {}),
  progress,
};
await client.close();
console.log(JSON.stringify(seen));
