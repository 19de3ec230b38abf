// An agent for swarmpact conform-agent: its node is in no swarm, and its one action handler does nothing.

import { availableParallelism, freemem, loadavg, totalmem } from "node:os";
import { runAgent } from "./index.js";

const MB = 2 ** 20;

function setting(name: string): string {
  const value = process.env[`SWARMPACT_${name}`];
  if (value === undefined) {
    throw new Error(`set SWARMPACT_${name}`);
  }
  return value;
}

function milliseconds(name: string, byDefault: number): number {
  const value = Number(process.env[`SWARMPACT_${name}_MS`] ?? byDefault);
  if (!Number.isInteger(value) || value < 1) {
    throw new RangeError(`SWARMPACT_${name}_MS must be a whole number above 0`);
  }
  return value;
}

await runAgent({
  url: setting("URL"),
  nodeId: setting("NODE_ID"),
  nodeToken: setting("NODE_TOKEN"),
  observationIntervalMs: milliseconds("OBSERVATION_INTERVAL", 15_000),
  sampleIntervalMs: milliseconds("SAMPLE_INTERVAL", 1000),
  requestTimeoutMs: milliseconds("REQUEST_TIMEOUT", 10_000),
  observe: () => Promise.resolve({ state: "not-member" }),
  sample: () =>
    Promise.resolve({
      cpuUsagePercent: Math.min((100 * (loadavg()[0] ?? 0)) / availableParallelism(), 100), // the load stands in for it
      memoryUsedMB: (totalmem() - freemem()) / MB,
      memoryAvailableMB: freemem() / MB,
    }),
  handlers: { serveZoneServiceUpdate: () => Promise.resolve("nothing to update") },
  log: console.error,
});
