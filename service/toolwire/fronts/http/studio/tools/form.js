// Makes a form from a schema.
//
// A control has an `element` and `read(path, violations)`, which gives undefined while it is blank.
// A value that its usual control could not hold, such as null, gets a box for JSON instead.

import { fill, h, icon, newId } from "../dom.js";
import { isNumber, isObject, numberOr, own, parse, same } from "../json.js";
import { submitOnEnter } from "../widgets.js";
import {
  choicesOf,
  fieldsOf,
  isDecimal,
  resolve,
  spelled,
  startingValue,
  typeName,
} from "./schema.js";

export const buildForm = (root, value) => group(resolve(root, root), value, root);

function control(schema, value, root) {
  const holds = (test) => value === undefined || test(value);
  const choices = choicesOf(schema) ?? (schema.type === "boolean" ? [true, false] : undefined);
  if (schema.type === "boolean" && !schema.nullable && typeof value === "boolean")
    return toggle(value);
  if (choices)
    return holds((v) => choices.some((c) => same(c, v))) ? menu(choices, value) : json(value);
  if (schema.properties && holds(isObject)) return optionalGroup(schema, value, root);
  if (schema.type === "array" && !schema.prefixItems && holds(Array.isArray))
    return list(schema, value, root);
  if (
    (schema.type === "string" || (isDecimal(schema) && value !== undefined)) &&
    holds((v) => typeof v === "string" && v && !v.includes("\r"))
  ) {
    return text(schema, value);
  }
  if (["integer", "number"].includes(schema.type) && holds(isNumber)) return number(schema, value);
  if (isDecimal(schema) && holds(isNumber)) return number(schema, value);
  return json(value);
}

const EXAMPLES = {
  date: "2030-01-31",
  time: "09:30:00",
  "date-time": "2030-01-31T09:30:00Z",
  duration: "PT1H30M",
};

const placeholder = (schema) =>
  schema.default ? spelled(schema.default) : EXAMPLES[schema.format];

function text(schema, value) {
  const element = h(
    "textarea",
    { rows: 1, placeholder: placeholder(schema), onkeydown: submitOnEnter },
    value,
  );
  return { element, read: () => element.value || undefined };
}

// Not type="number", which would round. What is no number goes as text, for the server to refuse.
function number(schema, value) {
  const element = h("input", {
    value: value?.rawJSON,
    placeholder: placeholder(schema),
    autocomplete: "off",
  });
  return {
    element,
    read: () => (element.value.trim() ? numberOr(element.value.trim()) : undefined),
  };
}

function toggle(value) {
  const element = h("input", { type: "checkbox", checked: value });
  return { element, read: () => element.checked };
}

function menu(choices, value) {
  const options = choices.map((choice) =>
    h("option", { selected: same(choice, value) }, spelled(choice)),
  );
  const element = h("select", h("option", "Not set"), options);
  return { element, read: () => choices[element.selectedIndex - 1] };
}

function json(value) {
  const element = h(
    "textarea.mono",
    { rows: 1, placeholder: "JSON", spellcheck: "false" },
    JSON.stringify(value),
  );
  const read = (path, violations) => {
    try {
      return element.value.trim() ? parse(element.value) : undefined;
    } catch {
      violations.push({
        field: path,
        description: 'Write JSON, such as "text", [1, 2] or {"key": 1}.',
      });
    }
  };
  return { element, read };
}

function group(schema, value, root) {
  const rows = fieldsOf(schema).map((field) => [
    field.name,
    row(field, own(value, field.name), root),
  ]);
  const none = schema.additionalProperties
    ? "Use the JSON view for these."
    : "There are no arguments.";
  const read = (path, violations) =>
    Object.fromEntries(
      rows
        .map(([name, row]) => [name, row.read(path ? `${path}.${name}` : name, violations)])
        .filter(([, value]) => value !== undefined),
    );
  return {
    element: h("div.fields", rows.length ? rows.map(([, row]) => row.element) : h("p.hint", none)),
    read,
  };
}

/** Its fields are made on request, which also lets a model refer to itself. */
function optionalGroup(schema, value, root) {
  const element = h("div.nest", { role: "group" });
  let fields;
  const show = (value) => {
    fields = value && group(schema, value, root);
    const fresh = () => show(startingValue({ ...schema, nullable: false }, root));
    fill(element, fields ? fields.element : editButton(element, "plus", "Set", fresh));
  };
  show(value);
  return { element, read: (...where) => fields?.read(...where), clear: () => show(undefined) };
}

function list(schema, value, root) {
  const items = new Set();
  const shown = h("div.fields");
  const element = h("div.nest", { role: "group" }, shown);
  const isText = resolve(schema.items, root).type === "string";
  const add = (value) => {
    const remove = () => items.delete(item) && (item.element.remove(), renumber());
    const item = row({ name: "", schema: schema.items, isRequired: true }, value, root, remove);
    items.add(item);
    shown.append(item.element);
    item.rename(`Item ${items.size}`);
    return item.element;
  };
  const renumber = () => [...items].forEach((item, index) => item.rename(`Item ${index + 1}`));
  value?.forEach(add);
  element.append(
    editButton(element, "plus", "Add an item", () => add(startingValue(schema.items, root))),
  );
  const read = (path, violations) => {
    const values = [...items].map((item, index) => item.read(`${path}[${index}]`, violations));
    return values.length || value
      ? values.map((v) => (v !== undefined ? v : isText ? "" : null))
      : undefined;
  };
  return { element, read };
}

function row({ name, schema: raw, isRequired }, value, root, remove) {
  const schema = resolve(raw, root);
  const input = control(schema, value, root);
  const [id, labelId, faultId] = [newId(), newId(), newId()];
  const label = h("label", { id: labelId, for: id }, name);
  input.element.id = id;
  input.element.setAttribute("aria-labelledby", labelId);
  input.element.setAttribute("aria-describedby", faultId);
  const caption = h(
    "div.caption",
    label,
    h("span.hint", isDecimal(schema) ? "decimal" : typeName(raw, root)),
    isRequired && !remove && h("span.required", "required"),
  );
  const element = h(
    "div.field",
    caption,
    schema.description && h("p.hint", schema.description),
    input.element,
    h("div.fault", { id: faultId }),
  );
  if (remove) caption.append(editButton(element, "close", "Remove", remove));
  else if (input.clear && (!isRequired || schema.nullable)) {
    caption.append(editButton(element, "close", "Unset", input.clear));
  }
  const read = (path, violations) => {
    element.dataset.path = path;
    return input.read(path, violations);
  };
  return { element, read, rename: (name) => fill(label, name) };
}

/** Changes the form's shape inside `area`, then puts the keyboard on what is new or nearest. */
function editButton(area, symbol, label, edit) {
  const onclick = () => {
    const parent = area.parentElement.closest(".nest, .body");
    const target = [edit(), area, parent].find((element) => element?.isConnected);
    (
      target.querySelector("input, textarea, select") ??
      [...target.querySelectorAll("button")].pop()
    )?.focus();
    parent.dispatchEvent(new Event("input", { bubbles: true }));
  };
  return h(`button.quiet.${symbol}`, { type: "button", onclick }, icon(symbol), label);
}
