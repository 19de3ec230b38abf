import { createHash } from "node:crypto";

/** A digest, with the text that it is the hash of. */
export interface Digest {
  readonly input: string;
  readonly digest: string;
}

/** Hashes the RFC 8785 form of an object whose members have passed validation. */
export function canonicalDigest(object: object): Digest {
  const input = serialize(object);
  return { input, digest: `sha256:${createHash("sha256").update(input).digest("hex")}` };
}

function serialize(value: unknown): string {
  if (Array.isArray(value)) {
    return `[${value.map(serialize).join(",")}]`;
  }
  if (typeof value === "object" && value !== null) {
    const members = Object.entries(value)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, member]) => `${JSON.stringify(name)}:${serialize(member)}`);
    return `{${members.join(",")}}`;
  }
  // RFC 8785 writes strings and numbers as JavaScript does.
  return JSON.stringify(value);
}
