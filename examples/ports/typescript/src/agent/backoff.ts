import { setTimeout as sleep } from "node:timers/promises";
import type { Reply } from "./client.js";

const FIRST_MS = 500;

/** The pauses between the attempts of one loop. They double, and each is drawn from the upper half. */
export class Backoff {
  #ceiling = FIRST_MS;

  constructor(private readonly longestMs = 15_000) {}

  async pause({ retryAfterMs }: Reply): Promise<void> {
    const ceiling = Math.min(this.#ceiling, this.longestMs);
    this.#ceiling = 2 * ceiling;
    await sleep(retryAfterMs + (ceiling * (1 + Math.random())) / 2);
  }

  reset(): void {
    this.#ceiling = FIRST_MS;
  }
}

/** Returns a function that waits one interval. Its first wait is a random part of one, which spreads a fleet out. */
export function pacer(intervalMs: number): () => Promise<void> {
  let share = Math.random();
  return async () => {
    await sleep(Math.max(intervalMs * share, 1));
    share = 1;
  };
}
