import { members, open } from "../shape/objects.js";
import { amount, boolean, count, id, text, time, token } from "../shape/scalars.js";
import { arrayOf } from "../shape/shape.js";
import { nodeAction } from "./action.js";

const usage = { timestamp: time, cpuUsagePercent: amount, memoryUsedMB: amount, memoryAvailableMB: amount };

export const nodeMetrics = open(
  members({ ...usage, diskUsedGB: amount, diskAvailableGB: amount, containerCount: count }),
);

export const metricsSample = open(members(usage, { networkRxBytesPerSec: amount, networkTxBytesPerSec: amount }));

export const metricsSampleRequest = open(members({ nodeId: id, nodeToken: token, sample: metricsSample }));

export const metricsSampleResponse = open(
  members({ accepted: boolean }, { message: text, pendingActions: arrayOf(nodeAction) }),
);
