// An agent for swarmpact conform-agent: its node is in no swarm, and its one action handler only
// calls the suite.

import { statfs } from "node:fs/promises";
import { availableParallelism, freemem, loadavg, totalmem } from "node:os";
import { runAgent } from "./index.js";

const MB = 2 ** 20;
const GB = 2 ** 30;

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

function readings(): Record<"cpuUsagePercent" | "memoryUsedMB" | "memoryAvailableMB", number> {
  return {
    cpuUsagePercent: Math.min((100 * (loadavg()[0] ?? 0)) / availableParallelism(), 100), // the load stands in for it
    memoryUsedMB: (totalmem() - freemem()) / MB,
    memoryAvailableMB: freemem() / MB,
  };
}

/** Lets conform-agent see the action run, and decide when and how it ends. */
async function update({ id }: { id: string }): Promise<string> {
  const url = process.env.SWARMPACT_HANDLER_URL;
  if (url === undefined) {
    return "nothing to update";
  }
  const response = await fetch(`${url}/${id}`);
  const output = await response.text();
  if (response.status !== 200) {
    throw new Error(output);
  }
  return output;
}

const nodeId = setting("NODE_ID");

await runAgent({
  url: setting("URL"),
  nodeId,
  nodeToken: setting("NODE_TOKEN"),
  observationIntervalMs: milliseconds("OBSERVATION_INTERVAL", 15_000),
  sampleIntervalMs: milliseconds("SAMPLE_INTERVAL", 1000),
  requestTimeoutMs: milliseconds("REQUEST_TIMEOUT", 10_000),
  maxBackoffMs: milliseconds("MAX_BACKOFF", 15_000),
  observe: () => Promise.resolve({ state: "not-member" }),
  sample: () => Promise.resolve(readings()),
  heartbeat: async () => {
    const { bsize, blocks, bfree, bavail } = await statfs("/");
    const disk = { diskUsedGB: ((blocks - bfree) * bsize) / GB, diskAvailableGB: (bavail * bsize) / GB };
    return {
      metrics: { ...readings(), ...disk, containerCount: 0, timestamp: Date.now() },
      runtimeInfo: {
        runtime: "spark",
        nodeId,
        platform: process.platform,
        arch: process.arch,
        sparkVersion: "demo",
        cloudlyConnectionStatus: "connected",
        dockerAvailable: false,
        checkedAt: Date.now(),
      },
    };
  },
  handlers: { serveZoneServiceUpdate: update },
  log: console.error,
});
