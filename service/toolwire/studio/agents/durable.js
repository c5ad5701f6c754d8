// A conversation that the server stores. Its runs go on without the page.

import {
  events,
  get,
  path,
  pause,
  post,
  randomHex,
  request,
  retryDelayOf,
  unsampled,
} from "../api.js";
import { isFinal } from "./run.js";

const PAGE_SIZE = 10;
// A browser has six connections to a host, for all of its tabs. So a stream is held only this
// long, and opened again when a poll finds that the run has more to say.
const HOLD_MILLISECONDS = 2000;
const POLL_MILLISECONDS = 1000;
const PASSING = ["Unavailable", "Overloaded", "Unauthenticated"];
// A list gives an input's first 1,000 bytes.
const mayBeCut = (input) => new TextEncoder().encode(input).length > 990;

export const withWholeInput = async (run) =>
  mayBeCut(run.input) ? get(path`runs/${run.run_id}`) : run;

export class DurableConversation {
  #agent;
  #open = new AbortController();
  #pageToken = "";
  /** The last request, until it is known to have started a run. */
  #unanswered;

  constructor(agent, id = `studio-${randomHex(12)}`) {
    this.#agent = agent;
    this.id = id;
  }

  get hasEarlier() {
    return Boolean(this.#pageToken);
  }

  /** Its latest runs, and at each further call the ones before those. */
  async earlier() {
    const query = { conversation_id: this.id, page_size: PAGE_SIZE, page_token: this.#pageToken };
    const page = await get("runs", query);
    const runs = await Promise.all(page.runs.map(withWholeInput));
    this.#pageToken = page.next_page_token;
    return runs;
  }

  /** Returns the run. Sending the same again after a lost reply returns the one that it started. */
  async start(fields, headers) {
    const asked = JSON.stringify(fields);
    if (this.#unanswered?.asked !== asked) this.#unanswered = { asked, id: randomHex(16) };
    const names = { agent: this.#agent, conversation_id: this.id, request_id: this.#unanswered.id };
    const run = await post("runs", { ...fields, ...names }, headers);
    this.#unanswered = undefined;
    return run;
  }

  /** Yields a run's events to its end, through restarts of the server and changes of token. */
  async *watch(run) {
    let last = { sequence: 0 };
    while (!isFinal(last)) {
      this.#open.signal.throwIfAborted();
      try {
        if (last.sequence < run.last_sequence) {
          for await (last of this.#stream(run, last.sequence)) yield last;
        } else await pause(POLL_MILLISECONDS * (run.pending_calls.length ? 2 : 1));
        if (!isFinal(last)) run = await get(path`runs/${run.run_id}`);
      } catch (error) {
        if (!PASSING.includes(error.code)) throw error;
        await pause(Math.max(retryDelayOf(error), POLL_MILLISECONDS));
      }
    }
  }

  /** The events that the run is known to have, and those that come soon after. */
  async *#stream(run, after) {
    const held = new AbortController();
    const route = path`runs/${run.run_id}/events?after_sequence=${after}`;
    const signal = AbortSignal.any([held.signal, this.#open.signal]);
    try {
      for await (const event of events(route, { headers: unsampled(), signal })) {
        if (event.sequence === run.last_sequence) setTimeout(() => held.abort(), HOLD_MILLISECONDS);
        yield event;
      }
    } catch (error) {
      if (!held.signal.aborted) throw error;
    }
  }

  async stop(runId) {
    await post(path`runs/${runId}/cancel`);
  }

  async delete() {
    await request(path`conversations/${this.id}`, { method: "DELETE" });
  }

  close() {
    this.#open.abort();
  }
}
