// The conformance adapter: one JSON request a line on standard input, one reply a line on standard output.

import { createInterface } from "node:readline";
import { type Digest, digest, isFresh, isKind, type Problem, validate, validateReceipt } from "./index.js";

type Request = Partial<Record<"op" | "kind" | "document" | "documentBase64" | "request" | "now", unknown>>;
type Reply = { problems: readonly Problem[] } | Digest | { fresh: boolean } | { error: string } | { unsupported: true };

function answer(request: Request): Reply {
  const { op, kind, now } = request;
  if (op === "validate" && request.request !== undefined) {
    if (kind !== "observation-v2-response") {
      throw new TypeError("only the kind observation-v2-response takes a request");
    }
    return { problems: validateReceipt(documentOf(request), bytesOf(request.request, "request", "utf8")) };
  }
  if (op === "validate" && isKind(kind)) {
    return { problems: validate(kind, documentOf(request)) };
  }
  if (op === "digest" && isKind(kind)) {
    return digest(kind, documentOf(request));
  }
  if (op === "fresh") {
    if (typeof now !== "number" || !Number.isInteger(now)) {
      throw new TypeError("now must be whole milliseconds");
    }
    return { fresh: isFresh(documentOf(request), now) };
  }
  return { unsupported: true };
}

function documentOf({ document, documentBase64 }: Request): Uint8Array {
  return documentBase64 === undefined
    ? bytesOf(document, "document", "utf8")
    : bytesOf(documentBase64, "documentBase64", "base64");
}

function bytesOf(value: unknown, member: string, encoding: "utf8" | "base64"): Uint8Array {
  if (typeof value !== "string" || !value.isWellFormed()) {
    throw new TypeError(`${member} must be a string of Unicode text`);
  }
  return Buffer.from(value, encoding);
}

function parseRequest(line: string): Request {
  let request: unknown;
  try {
    request = JSON.parse(line);
  } catch {
    // JSON.parse's own message quotes the line, which may hold a token.
    throw new SyntaxError("the request is not JSON");
  }
  if (typeof request !== "object" || request === null || Array.isArray(request)) {
    throw new TypeError("the request is not an object");
  }
  return request;
}

function replyTo(line: string): Reply {
  try {
    return answer(parseRequest(line));
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}

for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  process.stdout.write(`${JSON.stringify(replyTo(line))}\n`);
}
