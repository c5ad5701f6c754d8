// A chat with one agent: its runs, and the box to type in.

import { fill, h, icon } from "../dom.js";
import { badge, empty, problem, submitOnEnter } from "../widgets.js";
import { isFinal, LiveConversation, StoredConversation } from "./conversations.js";
import { RunView } from "./run.js";

// The chat follows a stream only while the reader is this near its end.
const FOLLOW_PIXELS = 80;

export class Chat {
  #conversation;
  #server;
  #listeners;
  #runIds = new Set();
  #isBusy = false;
  #follows = true;
  #revealed;
  #heading = h("div.heading");
  #runs = h("div.runs", { role: "log", "aria-label": "Chat" });
  #scroller = h("div.scroller", this.#runs);
  #input = h("textarea", {
    rows: 1,
    "aria-label": "Message",
    "aria-keyshortcuts": "/",
    onkeydown: submitOnEnter,
  });
  #send = h("button.primary", icon("send"), "Send");
  #stop = h(
    "button",
    { type: "button", hidden: true, onclick: () => this.#interrupt() },
    icon("stop"),
    "Stop",
  );
  #composer = h("form.composer", this.#input, this.#send, this.#stop);

  /** With a `runId`, it reopens that stored run. */
  constructor(agent, server, runId, listeners) {
    this.#conversation = new (server.stores_runs ? StoredConversation : LiveConversation)(
      agent,
      server,
    );
    this.#server = server;
    this.#listeners = listeners;
    this.#input.placeholder = `Message ${agent}`;
    this.#composer.onsubmit = (event) => this.#submit(event);
    this.#composer.onkeydown = ({ key }) => key === "Escape" && this.#isBusy && this.#interrupt();
    const reset = h("button", { onclick: listeners.onReset }, icon("plus"), "New chat");
    this.element = h("div.chat", h("header", this.#heading, reset), this.#scroller, this.#composer);
    this.#follow();
    if (runId && server.stores_runs) this.#reopen(runId);
  }

  describe({ name, description, model, tools }) {
    fill(this.#heading, h("h1", name), model && badge(model), h("p", description));
    if (this.#runs.querySelector(".run, .problem") || !tools) return;
    const links = tools.map((tool) => h("a.badge.mono", { href: `#/tools/${tool}` }, tool));
    fill(this.#runs, empty(`Ask ${name} something`, links.length ? links : "It has no tools."));
  }

  has(runId) {
    return this.#runIds.has(runId);
  }

  /** Scrolls to a run, if it is on the page. */
  reveal(runId) {
    if (runId === this.#revealed) return;
    const element = [...this.#runs.children].find((run) => run.dataset.runId === runId);
    if (!element) return;
    this.#revealed = runId;
    this.#follows = runId === [...this.#runIds].pop();
    if (!this.#follows) element.scrollIntoView();
    else this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }

  focus() {
    this.#input.focus();
  }

  close() {
    this.#conversation.close();
  }

  #follow() {
    const scroller = this.#scroller;
    let top = 0;
    scroller.onscroll = () => {
      const isNearEnd =
        scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < FOLLOW_PIXELS;
      if (isNearEnd || scroller.scrollTop < top) this.#follows = isNearEnd;
      top = scroller.scrollTop;
    };
    new ResizeObserver(() => {
      if (this.#follows && this.#isBusy) scroller.scrollTop = scroller.scrollHeight;
    }).observe(this.#runs);
  }

  async #submit(event) {
    event.preventDefault();
    const input = this.#input.value.trim();
    if (!input || this.#isBusy) return;
    this.#input.value = "";
    this.#follows = true;
    const view = await this.#play(input, this.#conversation.say(input));
    // What never reached the agent goes back in the box.
    if (!view.element.dataset.runId) this.#input.value ||= input;
  }

  async #reopen(runId) {
    this.#runIds.add(runId);
    this.#setBusy(true);
    try {
      const runs = await this.#conversation.reopen(runId);
      this.#runIds = new Set(runs.map((run) => run.run_id));
      this.#composer.hidden = runs[0].subject !== this.#server.subject;
      for (const run of runs)
        await this.#play(run.input, this.#conversation.watch(run.run_id), run);
    } catch (error) {
      fill(this.#runs, problem(error));
    }
    this.#setBusy(false);
    this.reveal(runId);
  }

  /** `stored` is the run as it stood when it was reopened. */
  async #play(input, events, stored) {
    const view = new RunView(input);
    this.#runs.querySelector(":scope > .empty")?.remove();
    this.#runs.append(view.element);
    this.#setBusy(true);
    try {
      for await (const event of events) {
        view.add(event);
        if (!this.has(event.run_id) && this.#server.stores_runs) {
          this.#runIds.add(event.run_id);
          this.#listeners.onStored(event.run_id);
        }
        const changesState =
          isFinal(event) || ["tool_call_waiting", "tool_call_resolved"].includes(event.type);
        if (changesState && event.sequence > (stored?.last_sequence ?? 0))
          this.#listeners.onChange();
      }
      view.end({ code: "Unavailable", message: "The stream ended before the run did." });
    } catch (error) {
      view.end(error.name === "AbortError" ? { code: "RunCancelled" } : error);
    }
    this.#setBusy(false);
    return view;
  }

  #interrupt() {
    this.#conversation.stop().catch((error) => this.#runs.append(problem(error)));
  }

  #setBusy(isBusy) {
    if ([this.#send, this.#stop].includes(document.activeElement)) this.focus();
    this.#isBusy = isBusy;
    this.#send.hidden = isBusy;
    this.#stop.hidden = !isBusy;
    if (this.#follows) this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }
}
