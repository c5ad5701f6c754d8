// Calls the HTTP API. Paths are relative, so Studio also works behind a proxy's prefix.

const TOKEN = "toolwire.token.v1";

export const token = {
  get: () => sessionStorage.getItem(TOKEN) ?? "",
  set: (value) => sessionStorage.setItem(TOKEN, value),
};

/** Fires "unauthenticated" and "unreachable". */
export const connection = new EventTarget();

export class ApiError extends Error {
  constructor({ code, message, reason = "", violations = [] }) {
    super(message);
    Object.assign(this, { code, reason, violations });
  }
}

/** A tag for templates that escapes each value: path`tools/${name}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export const randomHex = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (n) =>
    n.toString(16).padStart(2, "0"),
  ).join("");

function lost(error) {
  if (error.name === "AbortError") return error;
  connection.dispatchEvent(new Event("unreachable"));
  return new ApiError({ code: "Unavailable", message: "The connection to the server failed." });
}

/** With a `body`, which is JSON text, it is a POST. Returns a response that succeeded. */
export async function request(route, { body, headers, signal } = {}) {
  const response = await fetch(`v1/${route}`, {
    method: body === undefined ? "GET" : "POST",
    headers: {
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(token.get() && { authorization: `Bearer ${token.get()}` }),
      ...headers,
    },
    body,
    signal,
  }).catch((error) => Promise.reject(lost(error)));
  if (response.ok) return response;
  const error = (await response.json().catch(() => null))?.error;
  if (error?.code === "Unauthenticated") connection.dispatchEvent(new Event("unauthenticated"));
  throw new ApiError(
    error ?? { code: "Unavailable", message: `The answer was HTTP ${response.status}.` },
  );
}

export const get = async (route) => (await request(route)).json();

export const post = async (route, fields = {}, headers = {}) =>
  (await request(route, { body: JSON.stringify(fields), headers })).json();

/** Every page of a list. */
export async function list(name, query = {}) {
  const items = [];
  let page_token = "";
  do {
    const page = await get(`${name}?${new URLSearchParams({ ...query, page_token })}`);
    items.push(...page[name]);
    page_token = page.next_page_token;
  } while (page_token);
  return items;
}

/** The events of a stream. EventSource would do, but it can send neither a token nor a body. */
export async function* events(route, options) {
  const reader = (await request(route, options)).body
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let rest = "";
  while (true) {
    const { done, value } = await reader.read().catch((error) => Promise.reject(lost(error)));
    if (done) return;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      const event = JSON.parse(line.slice("data: ".length));
      if (event.type === "error") throw new ApiError(event.error);
      yield event;
    }
  }
}
