/** The stable id of a broken rule. */
export type Rule =
  | "syntax"
  | "duplicate-member"
  | "limit"
  | "type"
  | "required"
  | "unknown-member"
  | "enum"
  | "format"
  | "range"
  | "order"
  | "count"
  | "consistency"
  | "digest"
  | "binding";

/** One thing wrong with a document. A message never quotes a value, so it cannot leak a token. */
export interface Problem {
  readonly path: string;
  readonly rule: Rule;
  readonly message: string;
}

const MAX_PROBLEMS = 100;

/** Collects the problems of one document, up to the cap. */
export class Problems {
  readonly list: Problem[] = [];

  add(path: string, rule: Rule, message: string): void {
    if (this.list.length < MAX_PROBLEMS) {
      this.list.push({ path, rule, message });
    } else if (this.list.length === MAX_PROBLEMS) {
      this.list.push({ path: "$", rule: "limit", message: `has more than ${MAX_PROBLEMS} problems` });
    }
  }
}

/** Thrown where a valid document is needed and an invalid one was given. */
export class InvalidDocumentError extends Error {
  override readonly name = "InvalidDocumentError";

  constructor(
    subject: string,
    readonly problems: readonly Problem[],
  ) {
    super(`invalid ${subject}: ${problems.map(({ path, message }) => `${path}: ${message}`).join("; ")}`);
  }
}
