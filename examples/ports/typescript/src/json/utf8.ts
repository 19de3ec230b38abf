import { isUtf8 } from "node:buffer";
import { syntaxError } from "./error.js";

/** Decodes UTF-8 and drops one leading byte order mark. Throws a JsonError for invalid bytes. */
export function decodeUtf8(bytes: Uint8Array): string {
  if (!isUtf8(bytes)) {
    throw syntaxError(validPrefix(bytes), "invalid UTF-8");
  }
  return new TextDecoder().decode(bytes);
}

/** The text before the first invalid sequence, which is the first that a round trip changes. */
function validPrefix(bytes: Uint8Array): string {
  const repaired = Buffer.from(Buffer.from(bytes).toString());
  const changed = repaired.findIndex((byte, i) => byte !== bytes[i]);
  return new TextDecoder().decode(bytes.subarray(0, changed), { stream: true });
}
