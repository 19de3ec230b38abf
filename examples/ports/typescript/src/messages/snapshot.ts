import { canonicalDigest, type Digest } from "../json/canonical.js";
import type { Problems } from "../problems.js";
import { closed, members } from "../shape/objects.js";
import { anyString, boolean, count, id, name, oneOf, platform, sha256 } from "../shape/scalars.js";
import { arrayOf, type Shape, type TypeOf, withRules } from "../shape/shape.js";
import { checkOrder } from "./order.js";

const managerStatus = closed(members({ leader: boolean, reachability: oneOf("unknown", "unreachable", "reachable") }));

const snapshotNode = closed(
  members(
    {
      swarmNodeId: id,
      nodeName: name,
      platform,
      role: oneOf("manager", "worker"),
      availability: oneOf("active", "pause", "drain"),
      state: oneOf("unknown", "down", "ready", "disconnected"),
    },
    { managerStatus },
  ),
);

const content = { snapshotVersion: oneOf(1), nodeCount: count, managerCount: count, nodes: arrayOf(snapshotNode) };
const sealed = closed(members({ ...content, snapshotDigest: sha256 }));
const unsealed = closed(members({ ...content, snapshotDigest: anyString }));

export type ManagerSnapshot = TypeOf<typeof sealed>;

export interface SnapshotDocument {
  swarmClusterId: string;
  snapshot: ManagerSnapshot;
}

/** A snapshot with every rule but its digest's, which needs the id in the document around it. */
export const managerSnapshot: Shape<ManagerSnapshot> = withRules(sealed, checkNodes, checkManagers);

export const snapshotDocument: Shape<SnapshotDocument> = withRules(
  closed(members({ swarmClusterId: id, snapshot: managerSnapshot })),
  (document, path, problems) => {
    checkSnapshotDigest(document, `${path}.snapshot`, problems);
  },
);

/** A document that is about to be sealed: its digest member may hold any string. */
export const unsealedSnapshotDocument: Shape<SnapshotDocument> = closed(
  members({ swarmClusterId: id, snapshot: withRules(unsealed, checkNodes, checkManagers) }),
);

export function snapshotDigest({ swarmClusterId, snapshot }: SnapshotDocument): Digest {
  const { snapshotVersion, nodeCount, managerCount, nodes } = snapshot;
  return canonicalDigest({
    domain: "serve.zone/swarm-manager-snapshot-v1",
    snapshot: { snapshotVersion, nodeCount, managerCount, nodes },
    swarmClusterId,
  });
}

/** Checks the digest of the snapshot at `path`. */
export function checkSnapshotDigest(document: SnapshotDocument, path: string, problems: Problems): void {
  if (document.snapshot.snapshotDigest !== snapshotDigest(document).digest) {
    problems.add(`${path}.snapshotDigest`, "digest", "is not the digest of the snapshot");
  }
}

function checkNodes({ nodes, nodeCount }: ManagerSnapshot, path: string, problems: Problems): void {
  if (nodes.length === 0) {
    problems.add(`${path}.nodes`, "range", "must not be empty");
  }
  checkOrder(nodes, `${path}.nodes`, problems);
  if (nodeCount !== nodes.length) {
    problems.add(`${path}.nodeCount`, "count", `must be ${nodes.length}, the number of nodes`);
  }
}

function checkManagers({ nodes, managerCount }: ManagerSnapshot, path: string, problems: Problems): void {
  const managers = nodes.filter((node) => node.role === "manager").length;
  if (managerCount !== managers) {
    problems.add(`${path}.managerCount`, "count", `must be ${managers}, the number of managers`);
  }
  if (managers === 0) {
    problems.add(`${path}.nodes`, "consistency", "must have a manager");
  }
  const firstLeader = nodes.findIndex((node) => node.managerStatus?.leader);
  nodes.forEach((node, i) => {
    const statusPath = `${path}.nodes[${i}].managerStatus`;
    if ((node.role === "manager") !== (node.managerStatus !== undefined)) {
      problems.add(statusPath, "consistency", "must be present for a manager and absent for a worker");
    }
    if (node.managerStatus?.leader && i !== firstLeader) {
      problems.add(`${statusPath}.leader`, "consistency", "must be true for at most one node");
    }
  });
}
