import type { Rule } from "../problems.js";

/** A problem that ends the check, because the document cannot be read past it. */
export class JsonError extends Error {
  constructor(
    readonly path: string,
    readonly rule: Rule,
    message: string,
  ) {
    super(message);
  }
}

/** A syntax error that comes right after the text `before`. Columns count code points. */
export function syntaxError(before: string, reason: string): JsonError {
  const line = before.split("\n").length;
  const column = Array.from(before.slice(before.lastIndexOf("\n") + 1)).length + 1;
  return new JsonError("$", "syntax", `${reason} at line ${line}, column ${column}`);
}
