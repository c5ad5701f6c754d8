// What an agent wrote and did in one run, from its events. An inner agent has its own.

import { serverNow } from "../api.js";
import { fill, h } from "../dom.js";
import { output } from "../output.js";
import { problem } from "../problem.js";
import { badge } from "../widgets.js";
import { CallCard } from "./call.js";

const TICK_MILLISECONDS = 200;

/** Date.parse stops at milliseconds, and many calls take less. */
export const timeOf = ({ time }) =>
  Date.parse(time) + Number(`0.${time.match(/\.\d{3}(\d*)/)?.[1] ?? ""}0`);

export class Steps {
  #run;
  #cards;
  #inner = new Map();
  /** The text of the try in progress, which may yet come to nothing. */
  #text = null;
  #stopCountdown;
  #hasEnded = false;
  element = h("div.steps");

  /** `run` is as a CallCard takes it. `cards` is shared with inner agents, at any depth. */
  constructor(run, cards = new Map()) {
    this.#run = run;
    this.#cards = cards;
  }

  add(event) {
    this.#stopCountdown?.();
    if (event.type.startsWith("tool_call_")) return this.#addToCard(event);
    switch (event.type) {
      case "inner_event":
        return this.#innerSteps(event).add(event.event);
      case "run_started":
        if (event.omitted_messages > 0) {
          const text = `The model was not sent the oldest ${event.omitted_messages} messages.`;
          this.element.append(h("p.hint", text));
        }
        return;
      case "turn_started":
        if (this.#text && event.attempt > 1) this.#discard("The turn was begun again.");
        this.#text = null;
        if (event.model && event.cause) this.element.append(h("p.hint", `Asking ${event.model}.`));
        return;
      case "attempt_failed": {
        const note = this.#discard(event.error.message);
        const seconds = parseFloat(event.retry_delay);
        return seconds && this.#countDown(note, timeOf(event) + seconds * 1000);
      }
      case "assistant_delta":
        this.#text ??= this.element.appendChild(h("p.answer"));
        return this.#text.append(event.text);
      case "run_completed":
        if (event.output_json) {
          this.#text?.remove();
          this.element.append(h("div.card", h("div.body", output(event.output_json))));
        } else fill(this.#text ?? this.element.appendChild(h("p.answer")), event.text);
        this.#text = null;
        return this.end();
      case "run_failed":
        this.#text = null;
        return this.end(event.error);
    }
  }

  /** The first end stands. */
  end(error) {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#stopCountdown?.();
    if (this.#text) this.#discard("The run ended before the model did.");
    for (const steps of this.#inner.values()) steps.end();
    for (const card of this.#cards.values()) {
      if (this.element.contains(card.element)) card.abandon();
    }
    if (error?.code === "RunCancelled") this.element.append(h("p.hint", "The run was stopped."));
    else if (error) this.element.append(problem(error));
  }

  #addToCard(event) {
    if (!this.#cards.has(event.call_id)) {
      const card = new CallCard(event, timeOf(event), this.#run);
      this.#cards.set(event.call_id, card);
      this.element.append(card.element);
      this.#text = null;
    }
    this.#cards.get(event.call_id).add(event, timeOf(event));
  }

  #innerSteps({ call_id: callId, event }) {
    if (!this.#inner.has(event.run_id)) {
      const steps = new Steps(this.#run, this.#cards);
      const title = `Run of ${event.agent ?? "an agent"}`;
      const section = h("section", { "aria-label": title }, h("h3", title), steps.element);
      this.#inner.set(event.run_id, steps);
      this.#cards.get(callId)?.nest(section);
    }
    return this.#inner.get(event.run_id);
  }

  /** Returns the line that gives the cause. */
  #discard(cause) {
    const label = badge(this.#text ? "Discarded" : "Try failed", "warn");
    const note = h("p.hint", label, " ", cause);
    const text = this.#text && h("del", this.#text.textContent);
    this.#text?.remove();
    this.#text = null;
    this.element.append(h("div.discarded", note, text));
    return note;
  }

  #countDown(note, until) {
    const left = note.appendChild(h("span", { role: "timer" }));
    const tick = () =>
      fill(left, ` Trying again in ${Math.max(Math.ceil((until - serverNow()) / 1000), 0)} s.`);
    const timer = setInterval(tick, TICK_MILLISECONDS);
    tick();
    this.#stopCountdown = () => {
      clearInterval(timer);
      left.remove();
    };
  }
}
