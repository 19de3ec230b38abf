// "Reporting an observation" in docs/protocol.md.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type ObservationV2, observationV2 } from "../messages/observation.js";
import { receiptFor } from "../messages/receipt.js";
import { judge } from "../shape/shape.js";
import { pacer } from "./backoff.js";
import { type Client, encode } from "./client.js";

type Stamp = Pick<ObservationV2, "schemaVersion" | "reporterSessionId" | "observationSequence" | "observedAt">;
type Unstamped<O> = O extends unknown ? Omit<O, keyof Stamp> : never;

export interface ReporterConfig {
  /** Returns what the node sees of its swarm. The agent adds the session, the sequence and the time. */
  readonly observe: () => Promise<Unstamped<ObservationV2>>;
  /** The default is 15 s. */
  readonly observationIntervalMs?: number;
  /** Is told of every outcome. */
  readonly log: (message: string) => void;
}

type Next = "next-sequence" | "same-sequence" | "new-session";

const GIVE_UP_MS = 300_000;
const UNTIMELY = ["observation-too-old", "observation-from-future", "observation-time-not-advancing"];

export async function report(client: Client, config: ReporterConfig): Promise<never> {
  const wait = pacer(config.observationIntervalMs ?? 15_000);
  let reporterSessionId = randomUUID();
  let observationSequence = 1;
  for (;;) {
    const stamp: Stamp = { schemaVersion: 2, reporterSessionId, observationSequence, observedAt: Date.now() };
    const next = await deliver(client, await observe(config, stamp), config.log);
    if (next === "next-sequence") {
      observationSequence++;
    } else if (next === "new-session") {
      reporterSessionId = randomUUID();
      observationSequence = 1;
    }
    await wait();
  }
}

/** Returns a valid observation, whatever the source does. */
async function observe(config: ReporterConfig, stamp: Stamp): Promise<ObservationV2> {
  const seen = await config.observe().catch(() => ({}));
  const { value } = judge(observationV2, encode({ ...seen, ...stamp }));
  return value ?? { ...stamp, state: "unknown", reason: "query-failed" };
}

/** Sends one observation until its outcome is known. */
async function deliver(client: Client, observation: ObservationV2, log: ReporterConfig["log"]): Promise<Next> {
  const bound = receiptFor(client.request({ observation }));
  const backoff = client.backoff();
  const giveUpAt = performance.now() + GIVE_UP_MS;
  while (performance.now() < giveUpAt) {
    const reply = await client.post("/spark/v2/nodes/swarm-observation", { observation });
    const { value: receipt, problems } = judge(bound, reply.body);
    if (receipt?.state === "accepted") {
      log(`observation ${observation.observationSequence} accepted`);
      return "next-sequence";
    }
    if (receipt !== undefined) {
      log(`observation rejected: ${receipt.code}`);
      if (!receipt.retryable) {
        return UNTIMELY.includes(receipt.code) ? "same-sequence" : "new-session";
      }
    } else if (problems.length === 1 && problems[0]?.rule === "binding" && problems[0].path === "$.observationDigest") {
      log("the controller follows another digest definition");
    } else {
      const { status } = reply;
      log(status === 0 ? "no answer to an observation" : `no valid receipt, status ${status}`);
      if (status >= 300 && status < 500 && status !== 408 && status !== 429 && !looksLikeReceipt(reply.body)) {
        await sleep(reply.retryAfterMs);
        return "same-sequence";
      }
    }
    await backoff.pause(reply);
  }
  return "new-session";
}

function looksLikeReceipt(body: Uint8Array): boolean {
  return judge((value) => value instanceof Map && value.has("observationDigest"), body).value === true;
}
