// The two ways to talk to an agent. Each has `say(input)`, which yields a run's events, and `stop()`.

import { ApiError, events, get, list, path, post, randomHex } from "../api.js";

const RECONNECT_MILLISECONDS = 1000;

export const isFinal = (event) => event.type === "run_completed" || event.type === "run_failed";

/** A server that does not trace still takes a caller's trace id, and writes it in its log lines. */
const traceHeaders = (server) =>
  server.traces ? {} : { traceparent: `00-${randomHex(16)}-${randomHex(8)}-00` };

/** The page holds the history, and a run ends with its request. */
export class LiveConversation {
  #agent;
  #server;
  #history = [];
  #running;

  constructor(agent, server) {
    this.#agent = agent;
    this.#server = server;
  }

  async *say(input) {
    this.#running = new AbortController();
    const options = {
      body: JSON.stringify({ input, history: this.#history }),
      headers: traceHeaders(this.#server),
      signal: this.#running.signal,
    };
    for await (const event of events(path`agents/${this.#agent}/run`, options)) {
      if (isFinal(event)) this.#history.push(...event.messages);
      yield event;
    }
  }

  async stop() {
    this.#running?.abort();
  }

  close() {
    this.stop();
  }
}

/** The server holds the history, and a run goes on without the page. */
export class StoredConversation {
  #agent;
  #server;
  #id = `studio-${randomHex(12)}`;
  #latest;
  #open = new AbortController();

  constructor(agent, server) {
    this.#agent = agent;
    this.#server = server;
  }

  /** Joins the conversation of a run. Returns its runs, oldest first. */
  async reopen(runId) {
    const run = await get(path`runs/${runId}`);
    if (!run.conversation_id || run.subject !== this.#server.subject) return [run];
    this.#id = run.conversation_id;
    const runs = await list("runs", { conversation_id: this.#id });
    // The list cuts a long input short.
    const whole = runs.map((each) =>
      each.input.length < 200 ? each : get(path`runs/${each.run_id}`),
    );
    return runs.length ? (await Promise.all(whole)).reverse() : [run];
  }

  async *say(input) {
    const fields = { agent: this.#agent, input, conversation_id: this.#id };
    this.#latest = post("runs", fields, traceHeaders(this.#server)).then((run) => run.run_id);
    yield* this.watch(await this.#latest);
  }

  /** Follows a run to its end, through restarts of the server. */
  async *watch(runId) {
    this.#latest = runId;
    let after = 0;
    while (true) {
      try {
        const route = path`runs/${runId}/events?after_sequence=${after}`;
        for await (const event of events(route, { signal: this.#open.signal })) {
          after = event.sequence;
          yield event;
        }
        return;
      } catch (error) {
        if (!(error instanceof ApiError && ["Unavailable", "Overloaded"].includes(error.code)))
          throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MILLISECONDS));
    }
  }

  async stop() {
    await post(path`runs/${await this.#latest}/cancel`);
  }

  close() {
    this.#open.abort();
  }
}
