// The card that follows a call: its progress, the items that it streams, and how it ended.

import { fill, h } from "../dom.js";
import { indented } from "../json.js";
import { output } from "../output.js";
import { MAY_FINISH, problem } from "../problem.js";
import { badge, copyButton, duration, empty, progress, spinner } from "../widgets.js";

const TICK_MILLISECONDS = 200;
// A generator may never end.
const MOST_ITEMS = 500;

export class ResultCard {
  #outcome = h("div.row", { "aria-live": "polite" });
  #clock = h("span.hint");
  #status = h("div.status");
  #output = h("div", empty("No result yet", "Fill in the arguments and call the tool."));
  element = h(
    "section.card.result",
    { "aria-label": "Result" },
    h("header", h("h2", "Result"), this.#clock, this.#outcome),
    h("div.body", this.#status, this.#output),
  );

  /** Shows a call's events. Returns the error that it ended with, if any. */
  async follow(events, streams) {
    const items = new Items(this.#output);
    const started = performance.now();
    const tick = () => {
      fill(this.#clock, duration(performance.now() - started));
      items.draw();
    };
    const timer = setInterval(tick, TICK_MILLISECONDS);
    fill(this.#output);
    this.#show(spinner("Calling"), h("p.hint", "Calling…"));
    let [result, failure] = [];
    try {
      for await (const event of events) {
        if (event.type === "progress") fill(this.#status, h("div.row", progress(event)));
        if (event.type === "item") items.add(event.output_json);
        if (event.type === "completed") result = streams ? items.text : event.output_json;
      }
      if (!result) failure = { code: "Unavailable", message: "The stream ended before the call." };
    } catch (error) {
      failure = error;
    }
    clearInterval(timer);
    tick();
    if (failure) this.#fail(failure);
    else {
      if (!items.count) fill(this.#output, output(result));
      this.#show([badge("OK", "good"), copyButton("Copy the result", () => indented(result))]);
    }
    return failure;
  }

  #fail(error) {
    if (error.name === "AbortError")
      return this.#show(badge("Stopped"), h("p", `Studio has stopped waiting. ${MAY_FINISH}`));
    const isUnsure = error.effect === "EFFECT_UNKNOWN";
    this.#show(badge("Failed", "bad"), [problem(error), isUnsure && h("p.hint", MAY_FINISH)]);
  }

  #show(outcome, status) {
    fill(this.#outcome, outcome);
    fill(this.#status, status);
    this.element.firstChild.scrollIntoView({ block: "nearest" });
  }
}

/** The latest items of a generator. */
class Items {
  count = 0;
  #drawn = 0;
  #latest = [];
  #view = {};
  #area;

  constructor(area) {
    this.#area = area;
  }

  get text() {
    return `{"items":[${this.#latest.join()}]}`;
  }

  add(json) {
    this.count++;
    if (this.#latest.push(json) > MOST_ITEMS) this.#latest.shift();
  }

  draw() {
    if (this.#drawn === (this.#drawn = this.count)) return;
    const cut = `These are the last ${MOST_ITEMS} of ${this.count} items.`;
    fill(this.#area, this.count > MOST_ITEMS && h("p.hint", cut), output(this.text, this.#view));
  }
}
