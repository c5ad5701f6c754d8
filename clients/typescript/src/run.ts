import { ToolwireError } from "./errors.js";
import type * as v1 from "./v1.js";

type Source = () => AsyncIterable<v1.RunEvent>;

/**
 * A run's events, which can be read once. Leaving a `for await` loop early cancels the run,
 * unless it is a durable one. A failed run ends with a `runFailed` event; only `result` throws
 * for it.
 */
export class Run implements AsyncIterable<v1.RunEvent> {
  readonly #events: AsyncGenerator<v1.RunEvent>;
  readonly #ending: Source | undefined;
  #last: v1.RunEvent | undefined;
  #error: unknown;

  /** `ending` gives the final event to a watch that started after it. */
  constructor(source: Source, ending?: Source) {
    this.#events = this.#read(source);
    this.#ending = ending;
  }

  [Symbol.asyncIterator](): AsyncIterator<v1.RunEvent> {
    return this.#events;
  }

  /** Reads to the end, and returns the answer or throws the run's error. */
  async result(): Promise<v1.RunCompleted> {
    for await (const _ of this.#events);
    if (this.#ending && !this.#last && !this.#error) {
      for await (const _ of this.#read(this.#ending));
    }
    const event = this.#last?.event;
    if (event?.case === "runCompleted") {
      return event.value;
    }
    if (event?.case === "runFailed") {
      throw new ToolwireError(event.value.error);
    }
    const message = "The run was left early.";
    throw this.#error ?? new ToolwireError({ code: "Cancelled", reason: "CANCELLED", message });
  }

  async *#read(source: Source): AsyncGenerator<v1.RunEvent> {
    try {
      for await (const event of source()) {
        this.#last = event;
        yield event;
      }
    } catch (error) {
      this.#error = error;
      throw error;
    }
  }
}
