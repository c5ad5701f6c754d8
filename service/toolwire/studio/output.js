// Shows what a tool or an agent returned: lists of records as tables, files as files, the rest as JSON.

import { fill, h } from "./dom.js";
import { fileCard, filesIn, isFile, withoutData } from "./files.js";
import { inOrder, isNumber, isObject, own, tryParse } from "./json.js";
import { code, jsonBlock, revealed, tabs } from "./widgets.js";

const MOST_ROWS = 500;
const MOST_COLUMNS = 30;
const MOST_FILES = 100;

/** `state` remembers the chosen view, for an output that is drawn again as it grows. */
export function output(text, state = {}) {
  const value = tryParse(text);
  if (!isObject(value)) return jsonBlock(text);
  const files = filesIn(value).slice(0, MOST_FILES);
  const views = { Table: () => sections(value), JSON: () => json(value) };
  const body = h("div.sections");
  const show = (name) => fill(body, views[(state.view = name)]());
  const hasTable = Object.values(value).some(columnsOf);
  if (hasTable) show(state.view ?? "Table");
  else fill(body, json(value));
  return h(
    "div.output",
    hasTable && tabs("Show as", Object.keys(views), show, state.view),
    files.length > 0 &&
      h(
        "div.files",
        files.map((file) => fileCard(file)),
      ),
    body,
  );
}

const json = (value) => code(revealed(JSON.stringify(value, withoutData, 2)));

/** The keys of a list of records, or nothing if the value would make no good table. */
function columnsOf(value) {
  if (!Array.isArray(value) || !value.every((item) => isObject(item) && !isFile(item))) return;
  const columns = [...new Set(value.flatMap(Object.keys))];
  return columns.length && columns.length <= MOST_COLUMNS ? columns : undefined;
}

function sections(value) {
  const entries = Object.entries(value);
  const rest = entries.filter(([, item]) => !columnsOf(item));
  return [
    entries.filter(([, item]) => columnsOf(item)).map(([name, records]) => table(name, records)),
    rest.length > 0 && json(inOrder(rest)),
  ];
}

function table(name, records) {
  const columns = columnsOf(records);
  const row = (record) =>
    h(
      "tr",
      columns.map((column) => cell(own(record, column))),
    );
  const count =
    records.length > MOST_ROWS ? `the first ${MOST_ROWS} of ${records.length}` : records.length;
  return h(
    "div.records",
    { tabindex: 0 },
    h(
      "table",
      h("caption", h("span.name", name), " ", h("span.hint", `${count}`)),
      h(
        "thead",
        h(
          "tr",
          columns.map((column) => h("th", column)),
        ),
      ),
      h("tbody", records.slice(0, MOST_ROWS).map(row)),
    ),
  );
}

function cell(value) {
  if (typeof value === "string") return h(value.includes(" ") ? "td.prose" : "td", revealed(value));
  const text = revealed(JSON.stringify(value, withoutData) ?? "");
  return h(isNumber(value) ? "td.mono" : "td.mono.muted", text);
}
