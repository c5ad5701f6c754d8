// Edits a JSON object, as a form or as JSON. What was typed outlasts a reload and a new schema.

import { fill, h } from "../dom.js";
import { loadDraft, saveDraft } from "../drafts.js";
import { isObject, parse, pretty, same, tryParse } from "../json.js";
import { tabs } from "../widgets.js";
import { draftToStore } from "./draft.js";
import { buildForm } from "./form.js";

const CONTROLS = "input, textarea, select";

export class Editor {
  #name;
  #onChange;
  #source;
  #schema;
  #form;
  #isJson;
  #json = h("textarea.source", { spellcheck: "false" });
  #inputs = h("div");
  #faults = h("div.fault", { role: "alert" });

  element = h("div.body", this.#inputs, this.#faults);

  /** `name` is what its draft is stored under. Call `setSchema` before anything else. */
  constructor(name, label, onChange = () => {}) {
    this.#name = name;
    this.#onChange = onChange;
    this.#json.ariaLabel = `${label} as JSON`;
    const { json } = this.#stored();
    this.#isJson = json !== undefined;
    this.#json.value = json ?? "";
    const choose = (view) => (view === "JSON" ? this.#toJson() : this.#toForm());
    const views = tabs("Edit as", ["Form", "JSON"], choose, this.#isJson ? "JSON" : "Form");
    const reset = h("button.quiet", { type: "button", onclick: () => this.#reset() }, "Reset");
    this.controls = [reset, views];
    this.element.oninput = () => this.#changed();
  }

  /** `source` is the schema as JSON text. */
  setSchema(source) {
    if (source === this.#source) return;
    [this.#source, this.#schema] = [source, parse(source)];
    const restoreFocus = rememberFocus(this.#inputs);
    this.#form = buildForm(this.#schema, this.#form?.draft() ?? this.#stored().form);
    this.#show();
    restoreFocus();
  }

  /** The object as JSON text, and the faults that keep it from being sent. */
  read() {
    const violations = [];
    const text = this.#isJson ? this.#json.value : pretty(this.#form.read("", violations));
    return { text, violations };
  }

  /** The object, or null while it is not one. */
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
      const input = row.querySelector("[aria-describedby]");
      if (input.matches(CONTROLS)) input.ariaInvalid = found.has(row);
    }
    fill(this.#faults, lines(undefined));
    this.#inputs.querySelector("[aria-invalid=true]")?.focus();
  }

  #stored() {
    return tryParse(loadDraft(this.#name)) ?? {};
  }

  #changed() {
    const draft = this.#isJson ? { json: this.#json.value } : { form: this.#form.draft() };
    saveDraft(this.#name, draftToStore(draft));
    this.#onChange();
  }

  #show() {
    const shown = this.#isJson ? this.#json : this.#form.element;
    if (!this.#inputs.contains(shown)) fill(this.#inputs, shown);
    this.read(); // It gives each row its path.
    this.mark([]);
  }

  #reset() {
    this.#form = buildForm(this.#schema);
    this.#json.value = pretty(this.#form.read("", []));
    this.#show();
    this.#changed();
  }

  #toJson() {
    const { text, violations } = this.read();
    this.mark(violations);
    if (violations.length) return false;
    this.#json.value = text;
    this.#isJson = true;
    this.#show();
    this.#changed();
  }

  #toForm() {
    const value = objectIn(this.#json.value);
    const form = value && buildForm(this.#schema, value);
    if (!form || !holds(form.read("", []), value)) {
      const description = form
        ? "The form has no field for one of these keys."
        : "This is not a JSON object.";
      this.mark([{ field: "", description }]);
      return false;
    }
    this.#form = form;
    this.#isJson = false;
    this.#show();
    this.#changed();
  }
}

/** Whether a form has lost nothing of a value. It may add a required list, or a union's tag. */
function holds(read, value) {
  if (!isObject(value) && !Array.isArray(value)) return same(read, value);
  return Boolean(read) && Object.entries(value).every(([key, item]) => holds(read[key], item));
}

function objectIn(text) {
  const value = tryParse(text.trim() || "{}");
  return isObject(value) ? value : null;
}

/** Returns a function that puts the caret back, in the same field or else the same position. */
function rememberFocus(area) {
  const controls = () => [...area.querySelectorAll(CONTROLS)];
  const pathOf = (control) => control.closest("[data-path]")?.dataset.path;
  const old = document.activeElement;
  const [index, path] = [controls().indexOf(old), pathOf(old)];
  const { selectionStart: start, selectionEnd: end } = old;
  return () => {
    if (index < 0 || old.isConnected) return;
    const next = controls().find((control) => pathOf(control) === path) ?? controls()[index];
    next?.focus({ preventScroll: true });
    if (start != null && next?.selectionStart != null) next.setSelectionRange(start, end);
  };
}
