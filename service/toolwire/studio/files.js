// Files, in the form that JSON gives them: `{data, media_type, name}`, with the data in base64.

import { h, icon } from "./dom.js";
import { isObject } from "./json.js";

// Not SVG, which can hold a script.
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
// The most that a run takes. A server's limit on a request is usually lower, and it says so itself.
const MOST_BYTES = 16 * 1024 * 1024;

export const isFile = (value) =>
  isObject(value) &&
  Object.keys(value).every((key) => ["data", "media_type", "name"].includes(key)) &&
  [value.data, value.media_type, value.name ?? ""].every((part) => typeof part === "string") &&
  value.data.length % 4 === 0 &&
  /^[A-Za-z0-9+/]*={0,2}$/.test(value.data);

/** Reads a file that the user chose. */
export const readFile = (file) =>
  new Promise((resolve, reject) => {
    if (file.size > MOST_BYTES) throw new Error(`${file.name} is over ${size(MOST_BYTES)}.`);
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.onload = () =>
      resolve({
        data: reader.result.split(",")[1] ?? "",
        media_type: file.type || "application/octet-stream",
        name: file.name,
      });
    reader.readAsDataURL(file);
  });

function size(bytes) {
  if (bytes < 1024) return `${bytes} bytes`;
  return bytes < 2 ** 20
    ? `${Math.round(bytes / 1024)} KiB`
    : `${+(bytes / 2 ** 20).toFixed(1)} MiB`;
}

const sizeOf = ({ data }) => size((data.length / 4) * 3 - (data.slice(-2).split("=").length - 1));

/** For JSON.stringify: a file's size stands in for its data. */
export const withoutData = (_, value) =>
  isFile(value) ? { ...value, data: `(${sizeOf(value)})` } : value;

export const filesIn = (value) =>
  isFile(value)
    ? [value]
    : (isObject(value) || Array.isArray(value) ? Object.values(value) : []).flatMap(filesIn);

/** A file's name and size, and its picture if it is one. Without `onRemove`, it can be saved. */
export function fileCard(file, onRemove) {
  const name = file.name || "file";
  const [label, symbol, onclick] = onRemove
    ? [`Remove ${name}`, "close", onRemove]
    : [`Save ${name}`, "download", () => save(file, name)];
  return h(
    "div.file",
    PICTURES.includes(file.media_type) &&
      h("img", { src: `data:${file.media_type};base64,${file.data}`, alt: name }),
    h("span.title", name),
    h("span.hint", `${file.media_type} · ${sizeOf(file)}`),
    h("button.quiet", { type: "button", "aria-label": label, title: label, onclick }, icon(symbol)),
  );
}

function save({ data }, name) {
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt());
  // With its own type, an HTML file could be opened as a page of this origin.
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href));
}
