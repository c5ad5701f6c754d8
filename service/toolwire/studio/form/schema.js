// Reads the JSON Schemas that the server publishes.

import { isObject, own } from "../json.js";

const LIMITS = {
  minimum: "≥ #",
  exclusiveMinimum: "> #",
  maximum: "≤ #",
  exclusiveMaximum: "< #",
  multipleOf: "multiple of #",
  minLength: "length ≥ #",
  maxLength: "length ≤ #",
  minItems: "items ≥ #",
  maxItems: "items ≤ #",
  pattern: "matches #",
};

/** Follows a `$ref`, and folds "X or null" into X with `nullable` set. */
export function resolve(schema, root) {
  if (!isObject(schema)) return {};
  const { $ref, anyOf, ...rest } = schema;
  if ($ref) {
    const name = $ref.split("/").pop();
    return { ...resolve(own(root.$defs, name), root), ...rest, ref: name };
  }
  if (!anyOf) return schema;
  const members = anyOf.filter((member) => member.type !== "null");
  const nullable = members.length < anyOf.length;
  if (members.length === 1) return { ...resolve(members[0], root), ...rest, nullable };
  return { ...rest, anyOf: members, nullable };
}

export const choicesOf = (schema) =>
  schema.enum ?? ("const" in schema ? [schema.const] : undefined);

/** A `Decimal` is published as a number or a string. */
export const isDecimal = (schema) =>
  schema.anyOf?.map((member) => member.type).join() === "number,string";

/** Whether it is the schema of a `toolwire.File`. */
export const isFileSchema = ({ properties = {} }) =>
  Object.keys(properties).join() === "data,media_type,name" && properties.data.format === "base64";

/** The members of a union whose members are all models. */
export function modelsOf(schema, root) {
  const members = (schema.oneOf ?? schema.anyOf)?.map((member) => resolve(member, root));
  return members?.length && members.every((member) => member.properties) ? members : undefined;
}

export const fieldsOf = (schema) =>
  Object.entries(schema.properties ?? {}).map(([name, child]) => ({
    name,
    schema: child,
    isRequired: schema.required?.includes(name) ?? false,
  }));

export function typeName(raw, root, depth = 0) {
  const schema = resolve(raw, root);
  const inner = (child) => (depth < 4 ? typeName(child, root, depth + 1) : "…");
  if (isDecimal(schema)) return "decimal";
  const members = schema.anyOf ?? schema.oneOf;
  if (members) return [...new Set(members.map(inner))].join(" or ");
  if (schema.prefixItems) return `[${schema.prefixItems.map(inner).join(", ")}]`;
  if (schema.type === "array") return `list of ${inner(schema.items)}`;
  if (schema.properties) return schema.title ?? "object";
  if (isObject(schema.additionalProperties)) return `map of ${inner(schema.additionalProperties)}`;
  return schema.format ?? [schema.type ?? "any"].flat().join(" or ");
}

/** A value as a person would write it: text has no quotes. */
export const spelled = (value) =>
  typeof value === "string" && value ? value : JSON.stringify(value);

export const limitsOf = (schema) =>
  Object.entries(LIMITS)
    .filter(([keyword]) => keyword in schema)
    .map(([keyword, words]) =>
      words.replace("#", () => spelled(schema[keyword]).replace(/\.0$/, "")),
    );
