import { type Kind, shapes } from "./kinds.js";
import { observationV2Request } from "./messages/observation.js";
import { receiptFor } from "./messages/receipt.js";
import type { Problem } from "./problems.js";
import { demand, judge } from "./shape/shape.js";

/** Returns a document's problems, and none when it is valid. */
export function validate(kind: Kind, document: Uint8Array): readonly Problem[] {
  return judge<unknown>(shapes[kind], document).problems;
}

/**
 * Returns the problems of an `observation-v2-response` as the answer to `request`. Throws an
 * InvalidDocumentError when that is not a valid `observation-v2-request`.
 */
export function validateReceipt(receipt: Uint8Array, request: Uint8Array): readonly Problem[] {
  return judge(receiptFor(demand(observationV2Request, request, "request")), receipt).problems;
}
