import { targetSet } from "./messages/target-set.js";
import { judge } from "./shape/shape.js";

const CLOCK_SKEW_MS = 30_000;

/** Tells whether a target set is valid, ready and fresh at `now`, in Unix milliseconds. */
export function isFresh(document: Uint8Array, now: number): boolean {
  const set = judge(targetSet, document).value;
  return set?.state === "ready" && set.acceptedAt - CLOCK_SKEW_MS <= now && now < set.freshUntil;
}
