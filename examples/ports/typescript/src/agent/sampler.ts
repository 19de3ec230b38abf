import type { Json } from "../json/parse.js";
import type { metricsSample } from "../messages/metrics.js";
import { members, open } from "../shape/objects.js";
import { boolean, text } from "../shape/scalars.js";
import { arrayOf, type TypeOf } from "../shape/shape.js";
import type { Actions } from "./actions.js";
import { pacer } from "./backoff.js";
import { answerIn, type Client } from "./client.js";

type Readings = Partial<Omit<TypeOf<typeof metricsSample>, "timestamp">>;

export interface SamplerConfig {
  /** Returns the node's readings. */
  readonly sample: () => Promise<Readings>;
  /** The default is 1 s. */
  readonly sampleIntervalMs?: number;
}

/** A sample's reply, with its actions left to be validated one by one. */
const envelope = open(members({ accepted: boolean }, { message: text, pendingActions: arrayOf<Json>((entry) => entry) }));

export async function sample(client: Client, actions: Actions, config: SamplerConfig): Promise<never> {
  const wait = pacer(config.sampleIntervalMs ?? 1000);
  const backoff = client.backoff();
  for (;;) {
    const readings = await config.sample().catch(() => ({}));
    const reply = await client.post("/spark/v1/nodes/metrics-sample", { sample: repair(readings) });
    const answer = answerIn(envelope, reply);
    if (answer === undefined) {
      await backoff.pause(reply);
      continue;
    }
    backoff.reset();
    for (const entry of answer.pendingActions ?? []) {
      actions.offer(entry);
    }
    await wait();
  }
}

/** Leaves out a bad rate, and sends 0 for a bad required reading. */
function repair(readings: Readings): TypeOf<typeof metricsSample> {
  const good = Object.entries(readings).filter(([, value]) => Number.isFinite(value) && value >= 0);
  return { cpuUsagePercent: 0, memoryUsedMB: 0, memoryAvailableMB: 0, ...Object.fromEntries(good), timestamp: Date.now() };
}
