import { setTimeout as sleep } from "node:timers/promises";

import { ToolwireError } from "./errors.js";
import type * as v1 from "./v1.js";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

type Open = (after: bigint, timeoutMs: number | undefined) => AsyncIterable<v1.RunEvent>;

/**
 * Joins the streams that `open` gives into one. It opens each after the last event so far.
 * `deadline` is on the clock of `performance.now`, and covers them all.
 */
export async function* follow(
  open: Open,
  after: bigint,
  deadline: number,
  signal: AbortSignal,
): AsyncGenerator<v1.RunEvent> {
  const remaining = () => deadline - performance.now();
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    let hasEnded = false;
    try {
      for await (const event of open(after, deadline === Infinity ? undefined : remaining())) {
        yield event;
        hasEnded = event.event.case === "runCompleted" || event.event.case === "runFailed";
        after = event.sequence;
        pause = FIRST_PAUSE_MS;
      }
      return;
    } catch (error) {
      if (hasEnded) return;
      if (!mayPass(error)) throw error;
      // The pause varies, so that a lost replica's watchers do not return together.
      const wait = Math.max(pause * (1 - Math.random() / 2), error.retryAfterMs ?? 0);
      const isLast = wait >= remaining();
      await sleep(Math.max(0, Math.min(wait, remaining())), undefined, { signal }).catch(() => {
        throw ended("Cancelled", "CANCELLED", "The watch was cancelled.", error);
      });
      if (isLast) {
        throw ended("DeadlineExceeded", "DEADLINE_EXCEEDED", "The timeout passed.", error);
      }
    }
  }
}

function mayPass(error: unknown): error is ToolwireError {
  return error instanceof ToolwireError && ["Unavailable", "Overloaded"].includes(error.code);
}

function ended(code: string, reason: string, why: string, cause: ToolwireError): ToolwireError {
  const message = `${why} The last try failed with ${cause.code}: ${cause.message}`;
  return new ToolwireError({ code, reason, message }, { cause });
}
