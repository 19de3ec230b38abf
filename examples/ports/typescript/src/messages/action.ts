import { members, open } from "../shape/objects.js";
import { boolean, id, oneOf, text, time, token } from "../shape/scalars.js";
import { withRules } from "../shape/shape.js";

const payload = open(members({}, { drainFirst: boolean }));

export const nodeAction = withRules(
  open(
    members(
      {
        id,
        nodeId: id,
        actionName: oneOf("systemUpgrade", "reboot", "serveZoneServiceUpdate"),
        status: oneOf("pending", "running", "succeeded", "failed"),
        requestedAt: time,
      },
      { payload, requestedBy: text, startedAt: time, finishedAt: time, resultText: text },
    ),
  ),
  (action, path, problems) => {
    if (action.payload?.drainFirst && action.actionName !== "reboot") {
      problems.add(`${path}.payload.drainFirst`, "consistency", "may be true only on a reboot");
    }
  },
);

export const actionResultRequest = open(
  members(
    { nodeId: id, nodeToken: token, actionId: id, status: oneOf("running", "succeeded", "failed") },
    { claimId: id, resultText: text },
  ),
);

export const actionResultResponse = open(members({ accepted: boolean }, { message: text }));
