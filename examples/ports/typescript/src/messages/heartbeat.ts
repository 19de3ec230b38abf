import { members, open } from "../shape/objects.js";
import { boolean, id, text, token } from "../shape/scalars.js";
import { withRules } from "../shape/shape.js";
import { nodeRuntimeInfo } from "./inventory.js";
import { nodeMetrics } from "./metrics.js";

export const heartbeatRequest = withRules(
  open(members({ nodeId: id, nodeToken: token, metrics: nodeMetrics, runtimeInfo: nodeRuntimeInfo })),
  ({ nodeId, runtimeInfo }, path, problems) => {
    if (runtimeInfo.nodeId !== nodeId) {
      problems.add(`${path}.runtimeInfo.nodeId`, "consistency", "must match the request's nodeId");
    }
  },
);

export const heartbeatResponse = open(members({ accepted: boolean }, { message: text }));
