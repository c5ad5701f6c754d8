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
  /** They join the client's, and win where both have a name, in any letter case. */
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
    headers: { ...inheritedHeaders(defaults, own), ...own.headers },
  };

  function prepare(signal?: AbortSignal, timeout?: number, headers?: ConnectHeaders) {
    const either = signal && options.signal && AbortSignal.any([signal, options.signal]);
    const timeoutMs = atLeastOne(timeout ?? options.timeoutMs);
    const deadline = performance.now() + (timeoutMs ?? Infinity);
    return {
      settings: [
        either ?? signal ?? options.signal,
        timeoutMs,
        headersOf(options, headers),
      ] as const,
      fail(error: unknown): never {
        throw error instanceof ConnectError ? fromRpc(error, performance.now() >= deadline) : error;
      },
    };
  }

  return {
    unary(method, signal, timeoutMs, headers, ...rest) {
      const { settings, fail } = prepare(signal, timeoutMs, headers);
      return inner.unary(method, ...settings, ...rest).catch(fail);
    },
    async stream(method, signal, timeoutMs, headers, ...rest) {
      const { settings, fail } = prepare(signal, timeoutMs, headers);
      const response = await inner.stream(method, ...settings, ...rest).catch(fail);
      return { ...response, message: catching(response.message, fail) };
    },
  };
}

/** The client's headers, less those that a call's headers, token or idempotency key replace. */
function inheritedHeaders(defaults: CallOptions, own: CallOptions): Record<string, string> {
  const replaced = new Set(Object.keys(own.headers ?? {}).map((name) => name.toLowerCase()));
  if (typeof own.token === "string") replaced.add("authorization");
  if (typeof own.idempotencyKey === "string") replaced.add("idempotency-key");
  const headers = Object.entries(defaults.headers ?? {});
  return Object.fromEntries(headers.filter(([name]) => !replaced.has(name.toLowerCase())));
}

// Connect reads a timeout of zero or less as none, but it means that the caller's time is up.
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

async function* catching<T>(items: AsyncIterable<T>, fail: (error: unknown) => never) {
  try {
    yield* items;
  } catch (error) {
    fail(error);
  }
}
