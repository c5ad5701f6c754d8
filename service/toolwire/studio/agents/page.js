// The Agents page: the agents and their conversations, beside a chat.

import { get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { problem } from "../problem.js";
import { empty, fillLinks, withArrows } from "../widgets.js";
import { Chat, summaryOf } from "./chat.js";
import { History } from "./history.js";

// The key of the one read-only chat, which is no agent's own.
const VISITED = Symbol();

const identityOf = (server) =>
  JSON.stringify([server?.subject, server?.tenant, server?.stores_runs && server.scopes]);

export class AgentsPage {
  #server;
  #agents = [];
  /** Each agent keeps its chat while another is shown. */
  #chats = new Map();
  #chat;
  #showings = 0;
  #history = new History({
    isShown: () => !this.element.hidden,
    isOpen: (run) => this.#chat?.holds(run),
    onListed: (...listing) =>
      Promise.all([...this.#chats.values()].map((chat) => chat.catchUp(...listing))),
  });
  #agentLinks = h("nav.links", { "aria-label": "Agents" });
  #main = h("main.agent");
  element = h(
    "div.page",
    { hidden: true },
    withArrows(
      h(
        "aside",
        h("h2", "Agents"),
        this.#agentLinks,
        h("h2", "Conversations"),
        this.#history.element,
      ),
    ),
    this.#main,
  );

  update({ server, agents }) {
    if (identityOf(server) !== identityOf(this.#server)) {
      for (const key of this.#chats.keys()) this.#forget(key);
    }
    this.#server = server;
    this.#agents = agents;
    this.#history.update(server);
  }

  async show(name = this.#agents[0]?.name, runId = "") {
    const showing = ++this.#showings;
    const agent = this.#agents.find((agent) => agent.name === name);
    const isStored = runId && this.#server.stores_runs;
    this.#listAgents(agent);
    this.#history.refresh();
    let chat = isStored
      ? [...this.#chats.values()].find((chat) => chat.has(runId))
      : agent && (this.#chats.get(name) ?? this.#open(name));
    if (isStored && !chat) {
      const found = await get(path`runs/${runId}`).catch((error) => error);
      if (showing !== this.#showings) return;
      if (found instanceof Error) return this.#display(undefined, h("div.empty", problem(found)));
      chat = this.#open(found.agent, found);
    }
    if (!chat) {
      const advice = ["Give the app one with ", h("code", "App(..., agents=[...])"), "."];
      return this.#display(undefined, empty(name ? "No such agent" : "No agents", advice));
    }
    // An approver can read the runs of an agent that they may not run themselves.
    chat.describe(agent ?? { name }, this.#server);
    const isNew = chat !== this.#chat;
    this.#display(chat, chat.element);
    if (isNew) chat.scrollToEnd();
    if (!runId && chat.latest) this.#pointAt(chat, name);
  }

  #display(chat, element) {
    this.#chat = chat;
    if (!this.#main.contains(element)) fill(this.#main, element);
    this.#history.draw();
  }

  #listAgents(chosen) {
    const link = (agent) =>
      h(
        "a",
        { href: `#/agents/${agent.name}`, "aria-current": agent === chosen && "page" },
        h("span.name", agent.name),
        h("span.hint", summaryOf(agent) || agent.model),
      );
    fillLinks(this.#agentLinks, this.#agents.map(link));
  }

  #open(name, run) {
    const listeners = {
      onStarted: () => this.#pointAt(chat, name),
      onChange: () => this.#history.refresh(),
      onReset: () => {
        if (chat !== this.#chats.get(name)) return;
        this.#forget(name);
        this.#pointAt(chat, name, null);
        this.#chat?.focus();
      },
    };
    const chat = new Chat(name, this.#server, listeners, run);
    const key = chat.isReadOnly ? VISITED : name;
    this.#forget(key);
    this.#chats.set(key, chat);
    return chat;
  }

  /** Keeps the address on the chat that is shown, so that a reload finds it again. */
  #pointAt(chat, name, run = chat.latest) {
    if (chat !== this.#chat || this.element.hidden) return;
    history.replaceState(null, "", `#/agents/${name}${run ? `/${run.run_id}` : ""}`);
    dispatchEvent(new Event("hashchange"));
  }

  #forget(key) {
    this.#chats.get(key)?.close();
    this.#chats.delete(key);
  }
}
