import { ConnectError, type Transport } from "@connectrpc/connect";
import { context, propagation } from "@opentelemetry/api";

import { fromRpc } from "./errors.js";

/** What any call can be given. */
export interface CallOptions {
  /** A bearer token, in place of the client's. An empty one sends none. */
  token?: string;
  /** It reaches the tool as a deadline. */
  timeoutMs?: number;
  /** Cancels the call, and with it the tool or the run. */
  signal?: AbortSignal;
  /** A key by which the tool can recognise a repeat. */
  idempotencyKey?: string;
  headers?: Record<string, string>;
}

type ConnectHeaders = ConstructorParameters<typeof Headers>[0];

/**
 * Adds options and the trace context to each call, and translates its errors. An interceptor
 * cannot do this: Connect turns whatever one throws back into a ConnectError.
 */
export function withOptions(inner: Transport, defaults: CallOptions, own: CallOptions): Transport {
  const options: CallOptions = {
    ...own,
    token: own.token ?? defaults.token,
    timeoutMs: own.timeoutMs ?? defaults.timeoutMs,
    headers: { ...defaults.headers, ...own.headers },
  };
  const merge = (signal?: AbortSignal, timeoutMs?: number, headers?: ConnectHeaders) =>
    [
      AbortSignal.any([signal, options.signal].filter((given) => given !== undefined)),
      atLeastOne(timeoutMs ?? options.timeoutMs),
      headersOf(options, headers),
    ] as const;

  return {
    unary: (method, signal, timeoutMs, headers, ...rest) =>
      inner.unary(method, ...merge(signal, timeoutMs, headers), ...rest).catch(translate),
    async stream(method, signal, timeoutMs, headers, ...rest) {
      const response = await inner
        .stream(method, ...merge(signal, timeoutMs, headers), ...rest)
        .catch(translate);
      return { ...response, message: translated(response.message) };
    },
  };
}

// Connect reads a timeout of zero or less as none, but a caller whose time is up means the opposite.
function atLeastOne(timeoutMs?: number): number | undefined {
  return timeoutMs === undefined ? undefined : Math.max(1, Math.ceil(timeoutMs));
}

function headersOf(options: CallOptions, extra: ConnectHeaders): Headers {
  const headers = new Headers();
  propagation.inject(context.active(), headers, { set: (to, name, value) => to.set(name, value) });
  const token = options.token?.trim();
  if (token) {
    if (!/^[ -~]+$/.test(token)) {
      // The complaint of Headers would quote it.
      throw new TypeError("The token must be printable ASCII.");
    }
    headers.set("authorization", `Bearer ${token}`);
  }
  if (options.idempotencyKey) {
    headers.set("idempotency-key", options.idempotencyKey);
  }
  for (const [name, value] of [...new Headers(options.headers), ...new Headers(extra)]) {
    headers.set(name, value);
  }
  return headers;
}

function translate(error: unknown): never {
  throw error instanceof ConnectError ? fromRpc(error) : error;
}

async function* translated<Message>(messages: AsyncIterable<Message>): AsyncIterable<Message> {
  try {
    yield* messages;
  } catch (error) {
    translate(error);
  }
}
