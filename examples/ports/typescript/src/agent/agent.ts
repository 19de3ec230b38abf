import { Actions, type Handlers } from "./actions.js";
import { Client, type ClientConfig } from "./client.js";
import { beat, type HeartbeatConfig } from "./heartbeat.js";
import { report, type ReporterConfig } from "./reporter.js";
import { sample, type SamplerConfig } from "./sampler.js";

export interface AgentConfig extends ClientConfig, ReporterConfig, SamplerConfig, HeartbeatConfig {
  /** An action without a handler is reported as failed. */
  readonly handlers: Handlers;
}

/** Runs an agent until the process ends. It rejects at once for a bad URL, node id or token. */
export async function runAgent(config: AgentConfig): Promise<never> {
  const client = new Client(config);
  const actions = new Actions(client, config.handlers);
  return Promise.race([report(client, config), sample(client, actions, config), beat(client, config)]);
}
