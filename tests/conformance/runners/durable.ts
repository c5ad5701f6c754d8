// Follows a script of calls on durable runs.

import type { CallOptions, Client, v1 } from "conformance-sdk/toolwire";
import { parse, parseNumberAndBigInt } from "lossless-json";

export interface Script {
  name: string;
  script: [verb: string, text: string][];
  conversation_id: string;
  request_id?: string;
}

type RunEvent = { sequence: bigint; event: { case?: string } };

export function note({ sequence, event }: RunEvent, events: string[]): string | undefined {
  const kind = event.case?.replace(/[A-Z]/g, "_$&").toLowerCase();
  events.push(`${sequence} ${kind}`);
  return kind;
}

export async function follow(client: Client, step: Script, options: CallOptions, events: string[]) {
  const { name: agent, conversation_id: conversationId, request_id: requestId } = step;
  const clientTools = [{ name: "lent", description: "The caller runs it." }];
  const started = new Set<string>();
  const output: Record<string, unknown> = {};
  let [runId, callId, afterSequence] = ["unknown", "", 0n];

  const verbs: Record<string, (text: string) => Promise<v1.Run | void>> = {
    start: (input) =>
      client.startRun({ agent, input, conversationId, requestId, clientTools }, options),
    async watch(until) {
      const run = client.watchRun(runId, { afterSequence, ...options });
      for await (const event of run) {
        afterSequence = event.sequence;
        if (event.event.case === "toolCallWaiting") callId = event.event.value.callId;
        if (event.event.case === "runStarted") output["omitted"] = event.event.value.omittedMessages;
        if (note(event, events) === until) return;
      }
      output["text"] = (await run.result()).text;
    },
    get: () => client.getRun(runId, options),
    cancel: () => client.cancelRun(runId, options),
    approve: () => client.approveCall(runId, callId, options),
    deny: (message) => client.denyCall(runId, callId, message, options),
    answer: (json) =>
      client.answerCall(runId, callId, parse(json, null, parseNumberAndBigInt) as {}, options),
    fail: (message) => client.failCall(runId, callId, { message, reason: "SOLD_OUT" }, options),
    async list() {
      const inputs = [];
      for await (const run of client.listRuns({ conversationId, pageSize: 1 }, options)) {
        inputs.push(run.input);
      }
      output["inputs"] = inputs;
    },
    async conversation() {
      const { messages, nextPageToken } = await client.getConversation(conversationId, options);
      const order = messages.map(({ kind }) => (kind.case === "user" ? kind.value.text[0] : ""));
      output["messages"] = messages.length;
      Object.assign(output, { order: order.join(""), next_page_token: nextPageToken });
    },
    delete: () => client.deleteConversation(conversationId, options),
  };

  for (const [verb, text] of step.script) {
    const run = await verbs[verb]!(text);
    if (run) {
      if (!started.has(run.runId)) [runId, afterSequence] = [run.runId, 0n];
      Object.assign(output, { state: run.state, runs: started.add(run.runId).size });
    }
  }
  return output;
}
