// The card of one tool call: its arguments, its progress, any decision, and its outcome.

import { path, post } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { badge, duration, jsonBlock, problem } from "../widgets.js";

const DECISIONS = {
  DECISION_APPROVED: "Approved",
  DECISION_DENIED: "Denied",
  DECISION_ANSWERED: "Answered",
  DECISION_EXPIRED: "Expired",
};

const part = (title, content) => h("div", h("h3", title), content);

export class CallCard {
  #route;
  #started;
  #mark = h("span.mark");
  #decision = h("span");
  #took = h("span.hint");
  #preview = h("span.hint.mono.preview");
  #arguments = h("div");
  #outcome = h("div");
  #details = h("details");
  #pending = h("div.pending");

  constructor(event, time) {
    this.#route = path`runs/${event.run_id}/calls/${event.call_id}/resolve`;
    this.#started = time;
    const summary = h(
      "summary",
      this.#mark,
      h("span.name", event.tool_name),
      this.#preview,
      this.#decision,
      this.#took,
    );
    fill(this.#details, summary, h("div.parts", this.#arguments, this.#outcome));
    this.element = h(
      "section.card.call",
      { "aria-label": `Call of ${event.tool_name}` },
      this.#details,
      this.#pending,
    );
  }

  add(event, time) {
    if ("arguments_json" in event) {
      fill(this.#preview, event.arguments_json.slice(0, 300));
      fill(this.#arguments, part("Arguments", jsonBlock(event.arguments_json || "{}")));
    }
    switch (event.type) {
      case "tool_call_started":
        return this.#setState("running");
      case "tool_call_progress":
        return fill(
          this.#pending,
          h("span.hint", event.message),
          h("progress", { value: event.fraction, "aria-label": "Progress" }),
        );
      case "tool_call_waiting":
        this.#details.open = true;
        return this.#setState("waiting", this.#question(event));
      case "tool_call_resolved": {
        const by = event.decided_by && ` by ${event.decided_by}`;
        fill(
          this.#decision,
          badge(
            `${DECISIONS[event.decision]}${by}`,
            event.decision === "DECISION_APPROVED" ? "good" : "plain",
          ),
        );
        this.#started = time;
        return this.#setState("running");
      }
      case "tool_call_completed":
        return this.#finish("completed", part("Result", jsonBlock(event.output_json)), time);
      case "tool_call_failed":
        this.#details.open = true;
        return this.#finish("failed", part("Error", problem(event.error)), time);
    }
  }

  /** For a call whose run ended with no word of it. */
  abandon() {
    if (["running", "waiting"].includes(this.element.dataset.state)) this.#setState("stopped");
  }

  #finish(state, outcome, time) {
    fill(this.#outcome, outcome);
    fill(this.#took, duration(time - this.#started));
    this.#setState(state);
  }

  #setState(state, pending) {
    const symbol = { waiting: "pause", completed: "check", failed: "close", stopped: "stop" }[
      state
    ];
    this.element.dataset.state = state;
    fill(this.#mark, symbol ? icon(symbol) : h("span.spinner"));
    Object.assign(this.#mark, { role: "img", ariaLabel: state });
    if (this.#pending.contains(document.activeElement)) this.#details.firstChild.focus();
    fill(this.#pending, pending);
  }

  #question({ kind, approval_scope: scope }) {
    const isApproval = kind === "WAIT_KIND_APPROVAL";
    const reason = h("input", {
      placeholder: "Reason to deny (optional)",
      "aria-label": "Reason to deny",
    });
    const fault = h("p.fault", { role: "alert" });
    const answer = (fields) => () =>
      post(this.#route, fields()).catch((error) => fill(fault, error.message));
    const asking = scope ? `Needs approval from a holder of ${scope}` : "Needs your approval";
    return [
      h("strong", isApproval ? asking : "Waits for its caller's result"),
      reason,
      h("button", { onclick: answer(() => ({ deny: { message: reason.value } })) }, "Deny"),
      isApproval &&
        h("button.primary", { onclick: answer(() => ({ approve: {} })) }, icon("check"), "Approve"),
      fault,
    ];
  }
}
