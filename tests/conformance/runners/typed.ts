// Takes the steps that are about streams, files and typed agents.

import { createHash } from "node:crypto";

import { fromJson } from "@bufbuild/protobuf";
import { AgentService, ToolService, WatchRowsRequestSchema } from "conformance-sdk";
import type { CallOptions, Client } from "conformance-sdk/toolwire";
import { parse, parseNumberAndBigInt } from "lossless-json";

import { note } from "./durable.js";

interface Step {
  name: string;
  input: string;
  size?: number;
  leave?: boolean;
}

export class Typed {
  readonly #numbers: (number | bigint)[] = [];

  constructor(
    readonly client: Client,
    readonly step: Step,
    readonly options: CallOptions,
    readonly events: string[],
    readonly nextLine: () => Promise<unknown>,
  ) {}

  async streamTool() {
    const input = parse(this.step.input, null, parseNumberAndBigInt) as {};
    const output: Record<string, unknown> = {};
    type Row = { number: number | bigint };
    for await (const event of this.client.streamTool<Row>(this.step.name, input, this.options)) {
      this.#count(event.case);
      if (event.case === "progress") {
        output["progress"] = `${event.value.message} ${event.value.fraction}`;
      } else if (event.case === "completed") {
        Object.assign(output, event.value);
      } else if (await this.#leavesAt(event.value.number)) {
        break;
      }
    }
    return { ...output, numbers: this.#numbers.join(" ") };
  }

  async stream() {
    const request = fromJson(WatchRowsRequestSchema, parse(this.step.input, null, String) as {});
    for await (const row of this.client.typed(ToolService, this.options).watchRows(request)) {
      this.#count("item");
      if (await this.#leavesAt(row.number)) break;
    }
    return { numbers: this.#numbers.join(" ") };
  }

  async mirror() {
    const data = new Uint8Array(this.step.size!).map((_, index) => index % 251);
    const tools = this.client.typed(ToolService);
    const { file } = await tools.mirror({ file: { data, mediaType: "application/pdf" } });
    return { sha256: createHash("sha256").update(file!.data).digest("hex") };
  }

  async run() {
    const agents = this.client.typed(AgentService, this.options);
    let text = "";
    for await (const response of agents.runObedient({ input: this.step.input })) {
      const kind = note(response, this.events);
      if (kind === "tool_call_started" && this.step.leave && (await this.nextLine())) break;
      if (response.event.case === "runCompleted") text = response.event.value.text;
    }
    return { text };
  }

  async watch() {
    const [agents, { input }] = [this.client.typed(AgentService, this.options), this.step];
    const runId = input ? (await agents.startObedient({ input })).runId : "unknown";
    let [text, afterSequence] = ["", 0n];
    for (const until of ["run_started", ""]) {
      for await (const response of agents.watchObedient({ runId, afterSequence })) {
        afterSequence = response.sequence;
        if (note(response, this.events) === until) break;
        if (response.event.case === "runCompleted") text = response.event.value.text;
      }
    }
    return { text };
  }

  #count(kind: string) {
    this.events.push(`${this.events.length + 1} ${kind}`);
  }

  async #leavesAt(number: number | bigint) {
    return this.#numbers.push(number) === 3 && this.step.leave && (await this.nextLine());
  }
}
