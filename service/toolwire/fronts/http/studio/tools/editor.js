// A tool's arguments, as a form or as JSON. Moving between the two never changes them.

import { fill, h } from "../dom.js";
import { isObject, parse, pretty, same } from "../json.js";
import { tabs } from "../widgets.js";
import { buildForm } from "./form.js";
import { startingValue } from "./schema.js";

export class ArgumentsEditor {
  #schema;
  #form;
  #isJson = false;
  #isEdited = false;
  #json = h("textarea.source", { "aria-label": "Arguments as JSON", spellcheck: "false" });
  #inputs = h("div");
  #faults = h("div.fault", { role: "alert" });
  element = h("div.body", this.#inputs, this.#faults);
  tabs = tabs("Edit as", ["Form", "JSON"], (name) =>
    name === "JSON" ? this.#toJson() : this.#toForm(),
  );

  constructor(schema, draft, onChange) {
    this.#schema = schema;
    this.#json.value = draft ?? pretty(startingValue(schema, schema) ?? {});
    this.#isEdited = draft !== undefined;
    if (!this.#toForm()) {
      this.tabs.lastChild.click();
      this.mark([]);
    }
    this.element.oninput = () => {
      this.#isEdited = true;
      onChange();
    };
  }

  /** What was typed, as JSON text, if anything was. */
  get draft() {
    return this.#isEdited ? this.read().text : undefined;
  }

  /** The arguments as JSON text, and the faults that keep them from being sent. */
  read() {
    const violations = [];
    const text =
      this.#isJson || !this.#form ? this.#json.value : pretty(this.#form.read("", violations));
    return { text, violations };
  }

  /** The arguments, or null while they are not a JSON object. */
  value() {
    const { text, violations } = this.read();
    return violations.length ? null : objectIn(text);
  }

  /** Shows each violation beside its field, or the nearest one that holds it. */
  mark(violations) {
    const rows = [...this.#inputs.querySelectorAll("[data-path]")];
    const found = Map.groupBy(violations, ({ field }) =>
      rows.findLast(({ dataset: { path } }) =>
        [".", "["].some((next) => `${field}.`.startsWith(path + next)),
      ),
    );
    const lines = (row) =>
      (found.get(row) ?? []).map(({ field, description }) =>
        h("p", field && field !== row?.dataset.path ? `${field}: ${description}` : description),
      );
    for (const row of rows) {
      fill(row.querySelector(":scope > .fault"), lines(row));
      row
        .querySelector(":scope > :is(input, textarea, select)")
        ?.setAttribute("aria-invalid", found.has(row));
    }
    fill(this.#faults, lines(undefined));
    this.#inputs.querySelector("[aria-invalid=true]")?.focus();
  }

  #toJson() {
    const { text, violations } = this.read();
    this.mark(violations);
    if (violations.length) return false;
    this.#json.value = text;
    this.#isJson = true;
    fill(this.#inputs, this.#json);
  }

  #toForm() {
    const value = objectIn(this.#json.value);
    const form = value && buildForm(this.#schema, value);
    if (!form || !same(form.read("", []), value)) {
      const description = form
        ? "The form has no field for one of these keys."
        : "This is not a JSON object.";
      this.mark([{ field: "", description }]);
      return false;
    }
    this.#form = form;
    this.#isJson = false;
    fill(this.#inputs, form.element);
    this.mark([]);
    return true;
  }
}

function objectIn(text) {
  try {
    const value = parse(text.trim() || "{}");
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}
