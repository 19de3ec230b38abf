import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

type Request = components["schemas"]["ObservationV2Request"];

/** Posts one observation, and returns the generation that it was accepted at. */
export async function report(baseUrl: string, body: Request): Promise<number> {
  const { data: receipt, response } = await createClient<paths>({ baseUrl }).POST("/spark/v2/nodes/swarm-observation", { body });
  if (receipt === undefined) {
    throw new Error(`the controller answered ${response.status}`);
  }
  if (receipt.state === "rejected") {
    throw new Error(`the controller rejected the observation: ${receipt.code}`);
  }
  return receipt.targetGenerationAtAcceptance; // compiles only if state narrows the receipt
}
