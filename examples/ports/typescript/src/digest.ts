import type { Digest } from "./json/canonical.js";
import type { Kind } from "./kinds.js";
import { observationDigest, observationV1, observationV2 } from "./messages/observation.js";
import { snapshotDigest, unsealedSnapshotDocument } from "./messages/snapshot.js";
import { targetSetDigest, unsealedTargetSet } from "./messages/target-set.js";
import { demand } from "./shape/shape.js";

/**
 * Computes a document's digest. So that a producer can seal it, a snapshot's or a target set's own
 * digest member may hold any string. Throws an InvalidDocumentError for any other problem and for
 * an unavailable set, and a RangeError for a kind that has no digest.
 */
export function digest(kind: Kind, document: Uint8Array): Digest {
  switch (kind) {
    case "observation-v1":
      return observationDigest(demand(observationV1, document, kind));
    case "observation-v2":
      return observationDigest(demand(observationV2, document, kind));
    case "manager-snapshot":
      return snapshotDigest(demand(unsealedSnapshotDocument, document, kind));
    case "target-set":
      return targetSetDigest(demand(unsealedTargetSet, document, "ready target-set"));
    default:
      throw new RangeError(`${kind} has no digest`);
  }
}
