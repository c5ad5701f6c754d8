// A draft is what a form holds, in a shape that outlasts a change of schema. It is the form's JSON
// value, with every field present, and with each box as the text that was typed in it.

import { isFile } from "../files.js";
import { own } from "../json.js";

const BOX = "\0";

/** `kind` is "text", "json" or "secret". */
export const typed = (text, kind = "text") => ({ [BOX]: kind, text });

export const BLANK = typed("");

/** The kind of a draft that `typed` made. */
export const boxOf = (draft) => own(draft, BOX);

/** As JSON for a person to edit. */
export const draftAsJson = (draft) =>
  JSON.stringify(draft, (_, part) => (boxOf(part) ? part.text || undefined : part));

/** As JSON for the browser to store, which it may do on disk. */
export const draftToStore = (draft) =>
  JSON.stringify(draft, (_, part) => (boxOf(part) === "secret" || isFile(part) ? BLANK : part));
