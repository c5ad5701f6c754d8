// Shows a schema as a table of fields, or as it is.

import { fill, h } from "../dom.js";
import { choicesOf, fieldsOf, limitsOf, resolve, spelled, typeName } from "../form/schema.js";
import { pretty } from "../json.js";
import { code, tabs } from "../widgets.js";

export function shapeCard(title, schema) {
  const views = { Fields: () => table(schema), Schema: () => code(pretty(schema)) };
  const body = h("div.body", views.Fields());
  const chooser = tabs(`${title} view`, Object.keys(views), (name) => fill(body, views[name]()));
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), chooser), body);
}

function table(root) {
  const rows = [...rowsOf(root, root, "", [])];
  if (!rows.length)
    return h(
      "p.hint",
      root.additionalProperties
        ? `Any keys, with values of the type ${typeName(root.additionalProperties, root)}.`
        : "No fields.",
    );
  const head = h(
    "tr",
    ["Field", "Type", "Notes"].map((name) => h("th", name)),
  );
  return h("table.shape", h("thead", head), h("tbody", rows));
}

/** `inside` names the models that hold this one, so that one which refers to itself ends. */
function* rowsOf(raw, root, prefix, inside) {
  const schema = resolve(raw, root);
  const name = schema.ref && (schema.title ?? schema.ref);
  if (name && inside.includes(name)) return;
  const within = [...inside, name ?? schema.title];
  if (schema.items) yield* rowsOf(schema.items, root, `${prefix}[]`, within);
  for (const member of schema.anyOf ?? schema.oneOf ?? [])
    yield* rowsOf(member, root, prefix, within);
  for (const field of fieldsOf(schema)) {
    const child = resolve(field.schema, root);
    const facts = [
      field.isRequired && "required",
      child.default != null && `default ${spelled(child.default)}`,
      choicesOf(child) && `one of ${choicesOf(child).map(spelled).join(", ")}`,
      ...limitsOf(child),
    ];
    const parent = prefix && `${prefix}.`;
    yield h(
      "tr",
      h("td.mono", h("span.muted", parent), h("wbr"), field.name),
      h("td.muted", typeName(field.schema, root), child.nullable && " or null"),
      h(
        "td",
        child.description && h("p", child.description),
        h("p.hint", facts.filter(Boolean).join(" · ")),
      ),
    );
    yield* rowsOf(field.schema, root, parent + field.name, within);
  }
}
