// The small parts that both pages use.

import { fill, h, icon } from "./dom.js";
import { indented } from "./json.js";

// Colouring more would freeze the page.
const MOST_COLOURED = 100_000;
const TOKEN =
  /("(?:[^"\\\n]|\\.)*":?|(?<=[\s[])-?\d[\d.eE+-]*|\b(?:true|false|null|True|False|None)\b)/;

export function code(text) {
  const kindOf = (part) => (part[0] !== '"' ? "literal" : part.endsWith(":") ? "key" : "string");
  const parts = text.length > MOST_COLOURED ? [text] : text.split(TOKEN);
  const coloured = parts.map((part, index) => (index % 2 ? h(`span.${kindOf(part)}`, part) : part));
  return h("pre.code", { tabindex: 0 }, coloured);
}

// These reorder or hide text, so a model could make an approver misread its arguments.
const UNSEEN = /[\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;
const escaped = (text) => text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt().toString(16)}`);

export const jsonBlock = (text) => code(indented(text).replace(UNSEEN, escaped));

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));

export function problem({ code, reason, message }) {
  const isFiner = reason && reason.replaceAll("_", "") !== code.toUpperCase();
  const heading = [h("strong", code ?? "Error"), isFiner && h("code", reason)];
  return h("div.problem", { role: "alert" }, h("div", heading), h("p", message));
}

export function duration(milliseconds) {
  if (milliseconds < 999.5) return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
  if (milliseconds < 120_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${Math.round(milliseconds / 60_000)} min`;
}

export function copyButton(label, text) {
  const button = h(
    "button.quiet",
    { type: "button", "aria-label": label, title: label },
    icon("copy"),
  );
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
      fill(button, icon("check"));
    } catch {
      // Browsers keep the clipboard from a page that is neither local nor on https.
      fill(button, "Select the text to copy it");
    }
    setTimeout(() => fill(button, icon("copy")), 2000);
  };
  return button;
}

/** A row of tabs, the first of them chosen. `onChoose` may return false to refuse a change. */
export function tabs(label, names, onChoose) {
  const buttons = names.map((name) =>
    h("button", { type: "button", role: "tab", onclick: () => choose(name) }, name),
  );
  const row = h("div.tabs", { role: "tablist", "aria-label": label }, buttons);
  const mark = (name) => {
    row.chosen = name;
    buttons.forEach((button, index) => {
      button.ariaSelected = names[index] === name;
      button.tabIndex = names[index] === name ? 0 : -1;
    });
  };
  const choose = (name) => name === row.chosen || onChoose(name) === false || mark(name);
  row.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    choose(names.at((names.indexOf(row.chosen) + step) % names.length));
    buttons[names.indexOf(row.chosen)].focus();
  };
  mark(names[0]);
  return row;
}

/** Lets the up and down arrows move through a sidebar's search box and links. */
export function withArrows(sidebar) {
  sidebar.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    const stops = [...sidebar.querySelectorAll("input, a")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
    event.preventDefault();
  };
  return sidebar;
}

/** Redraws a list of links, and keeps the keyboard's place in it. */
export function fillLinks(list, ...links) {
  const focused = list.contains(document.activeElement) && document.activeElement.href;
  fill(list, links);
  [...list.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

/** Makes Enter submit a text area's form. Shift+Enter still starts a new line. */
export function submitOnEnter(event) {
  if (
    event.key !== "Enter" ||
    event.shiftKey ||
    event.ctrlKey ||
    event.metaKey ||
    event.isComposing
  )
    return;
  event.preventDefault();
  event.target.form.requestSubmit();
}
