import type { Problems } from "../problems.js";
import { both, closed, members, open, union } from "../shape/objects.js";
import { boolean, count, id, oneOf, sequence, sha256, text, time } from "../shape/scalars.js";
import { type Shape, type TypeOf, withRules } from "../shape/shape.js";
import { observationDigest, type ObservationRequest, type ObservationV2 } from "./observation.js";

const rejectionCode = oneOf(
  "sequence-conflict",
  "sequence-stale",
  "sequence-gap",
  "session-sequence-invalid",
  "session-retired",
  "observation-too-old",
  "observation-from-future",
  "observation-time-not-advancing",
  "acceptance-race",
);

const receipt = closed(
  both(
    members({
      schemaVersion: oneOf(2),
      nodeId: id,
      reporterSessionId: id,
      observationSequence: sequence,
      observationDigest: sha256,
    }),
    union(
      "state",
      ["accepted", members({ acceptedAt: time, targetGenerationAtAcceptance: count })],
      ["rejected", members({ rejectedAt: time, code: rejectionCode, retryable: boolean })],
    ),
  ),
);

export type Receipt = TypeOf<typeof receipt>;

export const observationV1Response = open(
  members({ accepted: boolean }, { acceptedSequence: count, targetGeneration: count, message: text }),
);

export const observationV2Response: Shape<Receipt> = withRules(receipt, checkRetryable);

/** A receipt that must answer this very request. */
export function receiptFor({ nodeId, observation }: ObservationRequest<ObservationV2>): Shape<Receipt> {
  const expected = [
    ["nodeId", nodeId],
    ["reporterSessionId", observation.reporterSessionId],
    ["observationSequence", observation.observationSequence],
    ["observationDigest", observationDigest(observation).digest],
  ] as const;
  return withRules(observationV2Response, (response, path, problems) => {
    for (const [name, value] of expected) {
      if (response[name] !== value) {
        problems.add(`${path}.${name}`, "binding", "does not match the request");
      }
    }
  });
}

function checkRetryable(response: Receipt, path: string, problems: Problems): void {
  if (response.state === "rejected" && response.retryable !== (response.code === "acceptance-race")) {
    problems.add(`${path}.retryable`, "consistency", "must be true for acceptance-race and false for any other code");
  }
}
