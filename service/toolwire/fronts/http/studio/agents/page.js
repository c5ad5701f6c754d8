// The Agents page: the agents and their stored runs, beside a chat.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, empty, fillLinks, withArrows } from "../widgets.js";
import { Chat } from "./chat.js";

const PAGE_SIZE = 30;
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

export class AgentsPage {
  #server;
  #agents = [];
  #chats = new Map();
  #chat;
  #wanted = PAGE_SIZE;
  #listings = 0;
  #agentLinks = h("nav.links", { "aria-label": "Agents" });
  #runLinks = h("nav.links", { "aria-label": "Past runs" });
  #main = h("main.agent");
  element = h(
    "div.page",
    { hidden: true },
    withArrows(
      h("aside", h("h2", "Agents"), this.#agentLinks, h("h2", "Past runs"), this.#runLinks),
    ),
    this.#main,
  );

  constructor() {
    addEventListener("focus", () => this.element.hidden || this.#listRuns());
  }

  update({ server, agents }) {
    if (
      server.subject !== this.#server?.subject ||
      server.tenant !== this.#server?.tenant ||
      server.stores_runs !== this.#server?.stores_runs
    ) {
      for (const name of this.#chats.keys()) this.#forget(name);
    }
    this.#server = server;
    this.#agents = agents;
  }

  /** Each agent keeps its chat while another is shown. A run that is not in it opens a new one. */
  show(name = this.#agents[0]?.name, runId = "") {
    const agent = this.#agents.find((agent) => agent.name === name);
    // An approver can read the runs of an agent that they may not run themselves.
    if (agent || runId) {
      if (runId && !this.#chats.get(name)?.has(runId)) this.#forget(name);
      if (!this.#chats.has(name)) this.#chats.set(name, this.#newChat(name, runId));
    }
    this.#chat = agent || runId ? this.#chats.get(name) : undefined;
    this.#chat?.describe(agent ?? { name });
    const shown =
      this.#chat?.element ??
      empty(
        name ? "No such agent" : "No agents",
        "Give the app one with ",
        h("code", "App(..., agents=[...])"),
        ".",
      );
    if (!this.#main.contains(shown)) fill(this.#main, shown);
    this.#chat?.reveal(runId);
    const link = (each) =>
      h(
        "a",
        { href: `#/agents/${each.name}`, "aria-current": each === agent && "page" },
        h("span.name", each.name),
        h("span.hint", each.description || each.model),
      );
    fillLinks(this.#agentLinks, this.#agents.map(link));
    this.#listRuns();
  }

  #newChat(name, runId) {
    const setAddress = (hash) => {
      if (chat !== this.#chat || this.element.hidden) return;
      history.replaceState(null, "", hash);
      dispatchEvent(new Event("hashchange"));
    };
    const chat = new Chat(name, this.#server, runId, {
      onStored: (runId) => setAddress(`#/agents/${name}/${runId}`),
      onChange: () => this.#listRuns(),
      onReset: () => {
        this.#forget(name);
        setAddress(`#/agents/${name}`);
        this.#chat.focus();
      },
    });
    return chat;
  }

  #forget(name) {
    this.#chats.get(name)?.close();
    this.#chats.delete(name);
  }

  async #listRuns() {
    if (!this.#server.stores_runs) {
      fill(
        this.#runLinks,
        h(
          "p.hint",
          "Start the server with ",
          h("code", "--database"),
          " to keep runs and to approve calls.",
        ),
      );
      return;
    }
    const listing = ++this.#listings;
    let links;
    try {
      // Those that need the reader's answer come first, however old they are.
      const pages = await Promise.all([
        get("runs?resolvable=true"),
        get(`runs?page_size=${this.#wanted}`),
      ]);
      const runs = new Map(pages.flatMap((page) => page.runs).map((run) => [run.run_id, run]));
      links = runs.size
        ? [...runs.values()].map((run) => this.#runLink(run))
        : [h("p.hint", "None yet.")];
      if (pages[1].next_page_token && pages[1].runs.length === this.#wanted) {
        const onclick = () => (this.#wanted += PAGE_SIZE) && this.#listRuns();
        links.push(h("button.quiet", { onclick }, "Show older runs"));
      }
    } catch (error) {
      links = h("p.hint", error.message);
    }
    if (listing === this.#listings) fillLinks(this.#runLinks, links);
  }

  #runLink(run) {
    const href = `#/agents/${run.agent}/${run.run_id}`;
    const who = run.subject === this.#server.subject ? run.agent : run.subject;
    return h(
      "a",
      { href, "aria-current": href === location.hash && "page" },
      h("span.title", run.input),
      h(
        "span.row",
        h("span.hint", `${who} · ${when(new Date(run.create_time))}`),
        run.state in STATES && badge(...STATES[run.state]),
      ),
    );
  }
}
