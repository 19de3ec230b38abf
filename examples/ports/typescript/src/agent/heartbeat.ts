// "Heartbeats" in docs/protocol.md.

import { setTimeout as sleep } from "node:timers/promises";
import { heartbeatRequest } from "../messages/heartbeat.js";
import { judge, type TypeOf } from "../shape/shape.js";
import { type Client, encode } from "./client.js";

export interface HeartbeatConfig {
  /** Returns the node's metrics and runtime info. Without it, the agent sends no heartbeat. */
  readonly heartbeat?: () => Promise<Pick<TypeOf<typeof heartbeatRequest>, "metrics" | "runtimeInfo">>;
  readonly log: (message: string) => void;
}

const INTERVAL_MS = 60_000; // no less than the longest Retry-After

export async function beat(client: Client, config: HeartbeatConfig): Promise<never> {
  let toldOf404 = false;
  for (;;) {
    const members = await config.heartbeat?.().catch(() => undefined);
    if (members !== undefined && judge(heartbeatRequest, encode(client.request(members))).value !== undefined) {
      const { status } = await client.post("/spark/v1/nodes/heartbeat", members);
      if (status === 404 && !toldOf404) {
        toldOf404 = true;
        config.log("the controller takes no heartbeats");
      }
    }
    await sleep(INTERVAL_MS);
  }
}
