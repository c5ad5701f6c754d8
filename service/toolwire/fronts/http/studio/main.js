// Loads what the server hosts, and shows the page that the address names.

import { AgentsPage } from "./agents/page.js";
import { connection, get, list, token } from "./api.js";
import { fill, icon } from "./dom.js";
import { ToolsPage } from "./tools/page.js";

const THEME = "toolwire.theme.v1";
const RETRY_MILLISECONDS = 1000;

const byId = (id) => document.getElementById(id);
const pages = { tools: new ToolsPage(), agents: new AgentsPage() };
const dialog = byId("token-dialog");
const form = dialog.querySelector("form");
let loaded = "";
let retry;

function announce(text) {
  fill(byId("banner"), text).hidden = !text;
}

/** Runs again whenever the window regains focus, which is when an edit may have changed the app. */
async function load() {
  clearTimeout(retry);
  try {
    const server = await get("server");
    const [tools, agents] = await Promise.all([list("tools"), list("agents")]);
    announce("");
    const app = { server, tools, agents };
    if (loaded !== (loaded = JSON.stringify(app))) {
      document.title = `${server.app} · Toolwire Studio`;
      fill(byId("app-name"), server.app);
      fill(byId("identity"), icon("key"), server.subject);
      for (const page of Object.values(pages)) page.update(app);
      route();
    }
    return true;
  } catch (error) {
    if (error.code === "Unavailable") awaitServer();
    else announce(error.code === "Unauthenticated" ? "This server needs a token." : error.message);
    return false;
  }
}

function awaitServer() {
  announce("The server is not answering. After an edit, its terminal may say why. Trying again…");
  clearTimeout(retry);
  retry = setTimeout(load, RETRY_MILLISECONDS);
}

function route() {
  if (!loaded) return;
  const [, wanted, ...rest] = location.hash.split("/");
  const section = wanted === "agents" ? wanted : "tools";
  for (const [name, page] of Object.entries(pages)) {
    page.element.hidden = name !== section;
    byId(`to-${name}`).ariaCurrent = name === section ? "page" : null;
  }
  // Coming back to a section finds it as it was left.
  byId(`to-${section}`).href = ["#", section, ...rest].join("/");
  pages[section].show(...rest);
}

function askForToken() {
  if (dialog.open) return;
  form.elements.token.value = token.get();
  fill(form.querySelector(".fault"));
  dialog.showModal();
}

async function useToken(event) {
  event.preventDefault();
  token.set(form.elements.token.value.trim());
  if (await load()) dialog.close();
  else fill(form.querySelector(".fault"), "The server did not accept that token.");
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem(THEME, root.dataset.theme === system ? "" : root.dataset.theme);
}

function start() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
  fill(byId("theme"), icon("theme")).onclick = switchTheme;
  fill(byId("identity"), icon("key"), "Token").onclick = askForToken;
  if (!JSON.rawJSON)
    return announce("Studio needs a newer browser: this one would round large numbers.");
  form.onsubmit = useToken;
  form.elements.cancel.onclick = () => dialog.close();
  fill(byId("pages"), pages.tools.element, pages.agents.element);
  connection.addEventListener("unauthenticated", askForToken);
  connection.addEventListener("unreachable", awaitServer);
  addEventListener("hashchange", route);
  addEventListener("focus", load);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || dialog.open || event.target.matches("input, textarea, select")) return;
    event.preventDefault();
    document.querySelector(".page:not([hidden]) [aria-keyshortcuts='/']")?.focus();
  });
  load();
}

start();
