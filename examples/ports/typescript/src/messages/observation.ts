import { canonicalDigest, type Digest } from "../json/canonical.js";
import type { Problems } from "../problems.js";
import { both, closed, members, union } from "../shape/objects.js";
import { boolean, id, oneOf, sequence, time, token } from "../shape/scalars.js";
import { type Shape, type TypeOf, withRules } from "../shape/shape.js";
import { checkSnapshotDigest, managerSnapshot } from "./snapshot.js";

const header = { reporterSessionId: id, observationSequence: sequence, observedAt: time };
const unknown = ["unknown", members({ reason: oneOf("docker-unavailable", "query-failed", "not-initialized") })] as const;
const notMember = ["not-member", members({})] as const;

const memberV1 = members({ swarmClusterId: id, localSwarmNodeId: id, controlAvailable: boolean }, { managerSnapshot });
const memberV2 = both(
  members({ localSwarmNodeId: id }),
  union("controlAvailable", [false, members({})], [true, members({ swarmClusterId: id }, { managerSnapshot })]),
);

const v1 = closed(
  both(members({ schemaVersion: oneOf(1), ...header }), union("state", unknown, notMember, ["member", memberV1])),
);
const v2 = closed(
  both(members({ schemaVersion: oneOf(2), ...header }), union("state", unknown, notMember, ["member", memberV2])),
);

export type ObservationV1 = TypeOf<typeof v1>;
export type ObservationV2 = TypeOf<typeof v2>;

export interface ObservationRequest<Observation> {
  nodeId: string;
  nodeToken: string;
  observation: Observation;
}

export const observationV1: Shape<ObservationV1> = withRules(v1, checkSnapshot);
export const observationV2: Shape<ObservationV2> = withRules(v2, checkSnapshot);

export const observationV1Request: Shape<ObservationRequest<ObservationV1>> = closed(
  members({ nodeId: id, nodeToken: token, observation: observationV1 }),
);
export const observationV2Request: Shape<ObservationRequest<ObservationV2>> = closed(
  members({ nodeId: id, nodeToken: token, observation: observationV2 }),
);

export function observationDigest(observation: ObservationV1 | ObservationV2): Digest {
  return canonicalDigest({ domain: `serve.zone/spark-swarm-observation-v${observation.schemaVersion}`, observation });
}

function checkSnapshot(observation: ObservationV1 | ObservationV2, path: string, problems: Problems): void {
  if (!("managerSnapshot" in observation)) {
    return;
  }
  const { controlAvailable, localSwarmNodeId, swarmClusterId, managerSnapshot: snapshot } = observation;
  if (!controlAvailable) {
    problems.add(`${path}.managerSnapshot`, "consistency", "needs controlAvailable to be true");
  }
  if (!snapshot.nodes.some((node) => node.swarmNodeId === localSwarmNodeId && node.role === "manager")) {
    problems.add(`${path}.localSwarmNodeId`, "consistency", "must be a manager in the snapshot");
  }
  checkSnapshotDigest({ swarmClusterId, snapshot }, `${path}.managerSnapshot`, problems);
}
