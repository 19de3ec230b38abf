import { canonicalDigest, type Digest } from "../json/canonical.js";
import type { Problems } from "../problems.js";
import { both, closed, members, union } from "../shape/objects.js";
import { anyString, count, id, name, oneOf, platform, sha256, time } from "../shape/scalars.js";
import { arrayOf, type Shape, type TypeOf, withRules } from "../shape/shape.js";
import { checkOrder } from "./order.js";

const target = closed(members({ cloudlyNodeId: id, swarmClusterId: id, swarmNodeId: id, nodeName: name, platform }));

const header = members({ schemaVersion: oneOf(1), cloudlyClusterId: id, generation: count });
const ready = { swarmClusterId: id, acceptedAt: time, freshUntil: time, targets: arrayOf(target) };
const unavailable = {
  changedAt: time,
  reason: oneOf("never-observed", "stale", "no-manager-consensus", "identity-conflict", "no-schedulable-targets"),
};

const sealed = closed(
  both(
    header,
    union("state", ["ready", members({ ...ready, targetSetDigest: sha256 })], ["unavailable", members(unavailable)]),
  ),
);
const unsealed = closed(both(header, union("state", ["ready", members({ ...ready, targetSetDigest: anyString })])));

export type TargetSet = TypeOf<typeof sealed>;
export type ReadyTargetSet = TypeOf<typeof unsealed>;

export const targetSet: Shape<TargetSet> = withRules(sealed, (set, path, problems) => {
  if (set.state === "ready") {
    checkLifetime(set, path, problems);
    checkTargets(set, path, problems);
    checkDigest(set, path, problems);
  }
});

/** A ready set that is about to be sealed: its digest member may hold any string. */
export const unsealedTargetSet: Shape<ReadyTargetSet> = withRules(unsealed, checkLifetime, checkTargets);

export function targetSetDigest({ cloudlyClusterId, schemaVersion, swarmClusterId, targets }: ReadyTargetSet): Digest {
  return canonicalDigest({
    domain: "serve.zone/cluster-runtime-target-set-v1",
    targetSet: { cloudlyClusterId, schemaVersion, swarmClusterId, targets },
  });
}

function checkLifetime(set: ReadyTargetSet, path: string, problems: Problems): void {
  if (set.generation < 1) {
    problems.add(`${path}.generation`, "range", "must be at least 1 in a ready set");
  }
  if (set.freshUntil <= set.acceptedAt) {
    problems.add(`${path}.freshUntil`, "consistency", "must be after acceptedAt");
  }
}

function checkTargets({ targets, swarmClusterId }: ReadyTargetSet, path: string, problems: Problems): void {
  if (targets.length === 0) {
    problems.add(`${path}.targets`, "range", "must not be empty");
  }
  checkOrder(targets, `${path}.targets`, problems);
  const seen = new Set<string>();
  targets.forEach((item, i) => {
    if (seen.has(item.cloudlyNodeId)) {
      problems.add(`${path}.targets[${i}].cloudlyNodeId`, "consistency", "is already an earlier target's");
    }
    seen.add(item.cloudlyNodeId);
    if (item.swarmClusterId !== swarmClusterId) {
      problems.add(`${path}.targets[${i}].swarmClusterId`, "consistency", "must be the set's");
    }
  });
}

function checkDigest(set: ReadyTargetSet, path: string, problems: Problems): void {
  if (set.targetSetDigest !== targetSetDigest(set).digest) {
    problems.add(`${path}.targetSetDigest`, "digest", "is not the digest of the set");
  }
}
