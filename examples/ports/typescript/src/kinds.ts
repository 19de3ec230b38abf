import { actionResultRequest, actionResultResponse, nodeAction } from "./messages/action.js";
import { heartbeatRequest, heartbeatResponse } from "./messages/heartbeat.js";
import { clusterNode, nodeRuntimeInfo, serviceRuntimeInfo } from "./messages/inventory.js";
import { metricsSample, metricsSampleRequest, metricsSampleResponse, nodeMetrics } from "./messages/metrics.js";
import { observationV1, observationV1Request, observationV2, observationV2Request } from "./messages/observation.js";
import { observationV1Response, observationV2Response } from "./messages/receipt.js";
import { snapshotDocument } from "./messages/snapshot.js";
import { targetSet } from "./messages/target-set.js";

export const shapes = {
  "observation-v1": observationV1,
  "observation-v2": observationV2,
  "observation-v1-request": observationV1Request,
  "observation-v2-request": observationV2Request,
  "observation-v1-response": observationV1Response,
  "observation-v2-response": observationV2Response,
  "manager-snapshot": snapshotDocument,
  "target-set": targetSet,
  "node-metrics": nodeMetrics,
  "metrics-sample": metricsSample,
  "metrics-sample-request": metricsSampleRequest,
  "metrics-sample-response": metricsSampleResponse,
  "node-action": nodeAction,
  "action-result-request": actionResultRequest,
  "action-result-response": actionResultResponse,
  "heartbeat-request": heartbeatRequest,
  "heartbeat-response": heartbeatResponse,
  "service-runtime-info": serviceRuntimeInfo,
  "node-runtime-info": nodeRuntimeInfo,
  "cluster-node": clusterNode,
} as const;

/** The name of a top-level document. */
export type Kind = keyof typeof shapes;

export function isKind(value: unknown): value is Kind {
  return typeof value === "string" && Object.hasOwn(shapes, value);
}
