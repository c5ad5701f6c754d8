// Makes a form from a schema, and fills it with a value or a draft. inputs.js says what a control is.

import { fill, h, icon, newId } from "../dom.js";
import { isFile } from "../files.js";
import { inOrder, isObject, own, same, tryParse } from "../json.js";
import { BLANK, boxOf, draftAsJson } from "./draft.js";
import { defaultOf, INPUTS, jsonBox } from "./inputs.js";
import {
  choicesOf,
  fieldsOf,
  isFileSchema,
  modelsOf,
  resolve,
  spelled,
  typeName,
} from "./schema.js";

export function buildForm(root, draft) {
  const schema = resolve(root, root);
  if (!isFileSchema(schema)) return group(schema, draft, root);
  // A tool whose one parameter is a File has that file's fields for its arguments.
  const file = row({ name: "file", schema, isRequired: true }, isFile(draft) ? draft : BLANK, root);
  return { ...file, read: (...where) => file.read(...where) ?? {} };
}

const KINDS = [
  ...INPUTS,
  { shows: (schema) => schema.properties, holds: isObject, make: model },
  { shows: modelsOf, holds: isObject, make: union },
  {
    shows: (schema) => schema.type === "array" && !schema.prefixItems,
    holds: Array.isArray,
    make: list,
  },
];

function control(schema, draft, root, isRequired) {
  const kinds = KINDS.filter((kind) => kind.shows(schema, root));
  let value = draft;
  if (boxOf(draft)) {
    const isJson = boxOf(draft) === "json";
    value = draft.text ? (isJson ? tryParse : kinds[0]?.fromText)?.(draft.text) : undefined;
    if (!kinds.length || (isJson && draft.text && value === undefined))
      return jsonBox(schema, draft.text);
  }
  const kind = kinds.find((kind) => value === undefined || kind.holds(value));
  return kind ? kind.make(schema, value, root, isRequired) : jsonBox(schema, draftAsJson(value));
}

/** `fixed` holds the fields that have a value and no row. */
function group(schema, draft = {}, root, fixed = []) {
  const fields = fieldsOf(schema);
  const before = Object.keys(draft);
  // A field that stands where a lost one stood was renamed.
  const formerName = ({ name }, index) =>
    !before.includes(name) &&
    before.length === fields.length &&
    !own(schema.properties, before[index])
      ? before[index]
      : name;
  const rows = fields.map((field, index) => {
    const [, value] = fixed.find(([name]) => name === field.name) ?? [];
    if (value !== undefined) return [field.name, { read: () => value, draft: () => value }];
    return [field.name, row(field, own(draft, formerName(field, index)), root)];
  });
  const none = schema.additionalProperties
    ? "Use the JSON view for these."
    : "There are no fields.";
  const read = (path, violations) =>
    inOrder(
      rows
        .map(([name, row]) => [name, row.read(path ? `${path}.${name}` : name, violations)])
        .filter(([, value]) => value !== undefined),
    );
  return {
    element: h("div.fields", rows.length ? rows.map(([, row]) => row.element) : h("p.hint", none)),
    read,
    draft: () => inOrder(rows.map(([name, row]) => [name, row.draft()])),
  };
}

/** One that may be null, or that refers to itself, gets its fields on request. */
function model(schema, value, root, isRequired) {
  const element = h("div.nest", { role: "group" });
  const isOnRequest = schema.nullable || Boolean(schema.ref);
  // An optional one that is always on show is left out until something in it is set.
  const keepsEmpty = isOnRequest || isRequired || same(value, {});
  let fields;
  const show = (value) => {
    fields = value && group(schema, value, root);
    fill(element, fields ? fields.element : editButton(element, "plus", "Set", () => show({})));
  };
  show(isOnRequest ? value : (value ?? {}));
  const read = (...where) => {
    const value = fields?.read(...where);
    return keepsEmpty || Object.keys(value).length ? value : undefined;
  };
  const ownDefaults = fieldsOf(schema).map(({ name, schema }) => [name, schema.default]);
  return {
    element,
    read,
    draft: () => fields?.draft() ?? BLANK,
    clear: isOnRequest && (() => show(undefined)),
    // Its fields show their own defaults, which its default as a whole may not be.
    hasNoPlaceholder: isOnRequest || !same(schema.default, inOrder(ownDefaults)),
  };
}

/** A menu of models. Choosing one sets its tag, and shows its other fields. */
function union(schema, value, root) {
  const members = modelsOf(schema, root);
  const tagsOf = (member) =>
    fieldsOf(member)
      .map(({ name, schema }) => [name, choicesOf(resolve(schema, root))])
      .filter(([, choices]) => choices?.length === 1)
      .map(([name, choices]) => [name, choices[0]]);
  // A value belongs to the member with its tag, or else with the most of its fields and no others.
  const fit = (member) => {
    const tags = tagsOf(member).filter(([name, tag]) => same(own(value, name), tag));
    const given = fieldsOf(member).filter(({ name }) => own(value, name) !== undefined);
    return tags.length * 1e6 + given.length * 1e3 - fieldsOf(member).length;
  };
  const nameOf = (member, index) =>
    member.title ?? spelled(tagsOf(member)[0]?.[1]) ?? `Choice ${index + 1}`;
  const input = h(
    "select",
    h("option", { value: "" }, defaultOf(schema) ?? "Not set"),
    members.map((member, index) => h("option", nameOf(member, index))),
  );
  const nest = h("div.nest");
  let fields, tag;
  const show = (draft) => {
    const member = members[input.selectedIndex - 1];
    tag = member && new Map(tagsOf(member)).get(schema.discriminator?.propertyName);
    fields = member && group(member, draft, root, tagsOf(member));
    fill(nest, fields?.element);
  };
  const fits = members.map(fit);
  if (value) input.selectedIndex = fits.indexOf(Math.max(...fits)) + 1;
  input.oninput = () => show({});
  show(value);
  return {
    element: h("div.fields", input, nest),
    input,
    // The server names a field of a tagged union by way of its tag.
    read: (path, violations) => fields?.read(tag ? `${path}.${spelled(tag)}` : path, violations),
    draft: () => fields?.draft() ?? BLANK,
  };
}

function list(schema, value, root, isRequired) {
  const items = new Set();
  const shown = h("div.fields");
  const element = h("div.nest", { role: "group" }, shown);
  const member = resolve(schema.items, root);
  const keepsEmpty = isRequired || value?.length === 0;
  const add = (value) => {
    const remove = () => items.delete(item) && (item.element.remove(), renumber());
    const item = row({ name: "", schema: schema.items, isRequired: true }, value, root, remove);
    items.add(item);
    shown.append(item.element);
    item.rename(`Item ${items.size}`);
    return item.element;
  };
  const renumber = () => [...items].forEach((item, index) => item.rename(`Item ${index + 1}`));
  value?.forEach((item) => add(item));
  element.append(editButton(element, "plus", "Add an item", () => add(member.ref && {})));
  const read = (path, violations) => {
    const values = [...items].map((item, index) => item.read(`${path}[${index}]`, violations));
    return values.length || keepsEmpty
      ? values.map((v) => (v !== undefined ? v : member.type === "string" ? "" : null))
      : undefined;
  };
  const draft = () =>
    items.size || (keepsEmpty && !isRequired) ? [...items].map((item) => item.draft()) : BLANK;
  return { element, read, draft, hasNoPlaceholder: schema.default?.length > 0 };
}

function row({ name, schema: raw, isRequired }, draft, root, remove) {
  const schema = resolve(raw, root);
  const made = control(schema, draft, root, isRequired);
  const input = made.input ?? made.element;
  const [id, labelId, faultId] = [newId(), newId(), newId()];
  const label = h("label", { id: labelId, for: id }, name);
  input.id = id;
  input.setAttribute("aria-labelledby", labelId);
  input.setAttribute("aria-describedby", faultId);
  const caption = h(
    "div.caption",
    label,
    h("span.hint", typeName(raw, root)),
    isRequired && !remove && h("span.required", "required"),
  );
  const element = h(
    "div.field",
    caption,
    schema.description && h("p.hint", schema.description),
    made.hasNoPlaceholder && defaultOf(schema) && h("p.hint", defaultOf(schema)),
    made.element,
    h("div.fault", { id: faultId }),
  );
  if (remove) caption.append(editButton(element, "close", "Remove", remove));
  else if (made.clear) caption.append(editButton(element, "close", "Unset", made.clear));
  const read = (path, violations) => {
    element.dataset.path = path;
    return made.read(path, violations);
  };
  return { element, read, draft: made.draft, rename: (name) => fill(label, name) };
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
