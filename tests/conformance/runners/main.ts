// Takes steps with the TypeScript client. builds.py describes the protocol.

import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";

import { fromJson, toJson } from "@bufbuild/protobuf";
import { context, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { ToolService } from "conformance-sdk";
import { type CallOptions, Client, type Run, ToolwireError } from "conformance-sdk/toolwire";
import { parse, parseNumberAndBigInt, stringify } from "lossless-json";

import { type Errand, errand } from "./bookshop.js";
import { follow, note, type Script } from "./durable.js";
import { Typed } from "./typed.js";

/** What both a connection and a call can be given. */
interface Common {
  token?: string;
  token_file?: string;
  retries?: number;
}

interface Server extends Common {
  address: string;
  metadata?: Record<string, string>;
  ca?: string;
  cert?: string;
  key?: string;
  connections?: number;
}

interface Step extends Common, Script, Errand {
  server: Server;
  call: string;
  idempotency_key?: string;
  metadata?: Record<string, string>;
  timeout_ms?: number;
  trace_id?: string;
  cancel?: boolean;
  leave?: boolean;
  close?: boolean;
}

new NodeTracerProvider().register();
const stdin = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

function optionsOf({ token, token_file, retries }: Common): CallOptions {
  return { token: token_file ? () => readFile(token_file, "utf8") : token, retries };
}

function connect({ address, metadata, ca, cert, key, connections, ...common }: Server): Client {
  const read = (path?: string) => (path ? readFileSync(path) : undefined);
  const tls = ca !== undefined && { ca: read(ca), cert: read(cert), key: read(key) };
  return new Client(address, { ...optionsOf(common), headers: metadata, tls, connections });
}

async function take(client: Client, step: Step, events: string[]): Promise<unknown> {
  const controller = new AbortController();
  if (step.cancel) void stdin.next().then(() => controller.abort());
  if (step.close) void stdin.next().then(() => client.close());
  const options: CallOptions = {
    ...optionsOf(step),
    idempotencyKey: step.idempotency_key,
    headers: step.metadata,
    timeoutMs: step.timeout_ms,
    signal: controller.signal,
  };
  const typed = new Typed(client, step, options, events, () => stdin.next());
  switch (step.call) {
    case "generic":
      return client.invoke(step.name, parse(step.input, null, parseNumberAndBigInt) as {}, options);
    case "typed": {
      const name = step.name as Exclude<keyof typeof ToolService.method, "watchRows">;
      const { input, output } = ToolService.method[name];
      // Numbers stay text, which is how protobuf's JSON takes an int64.
      const request = fromJson(input, parse(step.input, null, String) as {});
      const response = await client.typed(ToolService, options)[name](request as never);
      return toJson(output, response, { useProtoFieldName: true });
    }
    case "list": {
      const items = await (step.name === "tools" ? client.listTools() : client.listAgents());
      return { names: items.map((item) => item.name) };
    }
    case "stream":
      return typed.streamTool();
    case "typed stream":
      return typed.stream();
    case "file":
      return typed.mirror();
    case "typed run":
      return typed.run();
    case "typed watch":
      return typed.watch();
    case "bookshop":
      return errand(step.server.address, step);
    case "durable":
      return follow(client, step, options, events);
    case "run":
      return read(client.run({ agent: step.name, input: step.input }, options), step, events);
  }
}

async function read(run: Run, step: Step, events: string[]): Promise<unknown> {
  for await (const event of run) {
    if (note(event, events) === "tool_call_started" && step.leave && (await stdin.next())) break;
  }
  return { text: (await run.result()).text };
}

function describe(error: unknown): object {
  if (!(error instanceof ToolwireError)) throw error;
  return {
    code: error.code,
    reason: error.reason,
    message: error.message,
    fields: error.violations.map((violation) => violation.field),
    retry_after_ms: error.retryAfterMs ?? 0,
    call_id: error.callId,
    effect: error.effect,
  };
}

for await (const line of stdin) {
  const step: Step = JSON.parse(line);
  const span = { traceId: step.trace_id ?? "", spanId: "0000000000000001", traceFlags: 1 };
  const parent = step.trace_id ? trace.setSpanContext(ROOT_CONTEXT, span) : ROOT_CONTEXT;
  const client = connect(step.server);
  const events: string[] = [];
  const outcome = await context
    .with(parent, () => take(client, step, events))
    .then(
      (output) => ({ output }),
      (error) => ({ error: describe(error) }),
    );
  console.log(stringify({ events, ...outcome }));
  await stdin.next();
  client.close();
}
