// JSON that keeps every digit. A number is held as its own text, in a JSON.rawJSON object.

export const parse = (text) =>
  JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" ? JSON.rawJSON(source) : value,
  );

export const isNumber = (value) => JSON.isRawJSON(value);

export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);

/** The value of one of the object's own keys. A field may be named "constructor". */
export const own = (object, key) =>
  isObject(object) && Object.hasOwn(object, key) ? object[key] : undefined;

/** The number that a text spells, or else the text. */
export const numberOr = (text) =>
  /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text) ? JSON.rawJSON(text) : text;

/** Whether two values are the same, whatever the order of their keys. */
export function same(a, b) {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]))
  );
}

export const pretty = (value) => JSON.stringify(value, null, 2);

/** Indents JSON text. What is not JSON comes back as it is. */
export function indented(text) {
  try {
    return pretty(parse(text));
  } catch {
    return text;
  }
}
