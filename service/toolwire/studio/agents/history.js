// The sidebar's list of conversations. It is read again and again, since runs also start elsewhere.

import { get, list, pause, retryDelayOf } from "../api.js";
import { h } from "../dom.js";
import { badge, fillLinks } from "../widgets.js";

const PAGE_SIZE = 100;
const POLL_MILLISECONDS = 3000;
const STATES = {
  RUN_STATE_RUNNING: ["Running", "plain"],
  RUN_STATE_WAITING: ["Waiting", "warn"],
  RUN_STATE_FAILED: ["Failed", "bad"],
  RUN_STATE_CANCELLED: ["Stopped", "plain"],
};

const when = (date) =>
  date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString(undefined, { timeStyle: "short" })
    : date.toLocaleDateString(undefined, { month: "short", day: "numeric" });

export class History {
  #server;
  #page;
  #runs;
  #wanted = PAGE_SIZE;
  #hasOlder = false;
  #readings = 0;
  #delay = 0;
  element = h("nav.links", { "aria-label": "Conversations" });

  /** `page` has `isShown()`, `isOpen(run)` and `onListed(runs, isAll)`. */
  constructor(page) {
    this.#page = page;
    document.addEventListener("visibilitychange", () => this.refresh());
    this.#poll();
  }

  update(server) {
    if (server.subject !== this.#server?.subject) this.#runs = undefined;
    this.#server = server;
  }

  async refresh() {
    if (!this.#server?.stores_runs || document.hidden || !this.#page.isShown()) return;
    const reading = ++this.#readings;
    try {
      // Those that need the reader's answer come first, however old they are.
      const [{ runs: urgent }, latest] = await Promise.all([
        get("runs", { resolvable: true }),
        list("runs", { page_size: this.#wanted }, this.#wanted),
      ]);
      if (reading !== this.#readings) return;
      this.#delay = 0;
      this.#hasOlder = latest.length >= this.#wanted;
      this.#runs = [...urgent, ...latest];
      this.draw();
      await this.#page.onListed(latest, !this.#hasOlder);
    } catch (error) {
      this.#delay = retryDelayOf(error);
      if (!this.#runs) fillLinks(this.element, h("p.hint", error.message));
    }
  }

  draw() {
    if (!this.#server.stores_runs) {
      const advice = ["Start the server with ", h("code", "--database")];
      return fillLinks(this.element, h("p.hint", advice, " to keep runs and to approve calls."));
    }
    if (!this.#runs) return fillLinks(this.element);
    const conversations = Map.groupBy(this.#runs, ({ subject, conversation_id, run_id }) =>
      // Of another's conversation, only single runs may be read.
      subject === this.#server.subject && conversation_id ? `id ${conversation_id}` : run_id,
    );
    const links = [...conversations.values()].map((runs) => this.#link(runs[0], runs.at(-1)));
    const onclick = () => (this.#wanted += PAGE_SIZE) && this.refresh();
    fillLinks(
      this.element,
      links.length ? links : h("p.hint", "None yet."),
      this.#hasOlder && h("button.quiet", { onclick }, "Show older"),
    );
  }

  async #poll() {
    while (true) {
      await pause(POLL_MILLISECONDS + this.#delay);
      await this.refresh();
    }
  }

  #link(last, first) {
    const who = last.subject === this.#server.subject ? last.agent : `${last.subject}'s run`;
    return h(
      "a",
      {
        href: `#/agents/${last.agent}/${last.run_id}`,
        "aria-current": this.#page.isOpen(last) && "page",
      },
      h("span.title", first.input || "Files"),
      h(
        "span.row",
        h("span.hint", `${who} · ${when(new Date(last.create_time))}`),
        last.state in STATES && badge(...STATES[last.state]),
      ),
    );
  }
}
