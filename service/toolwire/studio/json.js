// JSON that keeps every digit, and the order of its keys. A number is held as its own text, in a
// JSON.rawJSON object.

const STRING = /"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?/g;

export function parse(text) {
  JSON.parse(text); // STRING is quick only on valid JSON.
  // An object puts keys such as "2026" first, in rising order. A prefix keeps each in its place.
  const prefixed = text.replace(STRING, (all, key, colon) => (colon ? `"_${key}":` : all));
  return JSON.parse(prefixed, (_, value, { source }) => {
    if (typeof value === "number") return JSON.rawJSON(source);
    if (!isObject(value)) return value;
    return inOrder(Object.entries(value).map(([key, item]) => [key.slice(1), item]));
  });
}

/** An object that lists its keys in the order of these entries. */
export function inOrder(entries) {
  const [object, keys] = [Object.fromEntries(entries), entries.map(([key]) => key)];
  return keys.some((key) => /^\d+$/.test(key))
    ? new Proxy(object, { ownKeys: () => keys })
    : object;
}

/** The value that a text spells, or undefined if it is not JSON. */
export function tryParse(text) {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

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
export const indented = (text) => pretty(tryParse(text)) ?? text;
