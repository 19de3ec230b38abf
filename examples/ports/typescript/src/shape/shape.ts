import { JsonError } from "../json/error.js";
import { type Json, parseJson } from "../json/parse.js";
import { elementPath } from "../path.js";
import { InvalidDocumentError, type Problem, Problems } from "../problems.js";

/**
 * Judges a value and reports its problems. It returns the typed value when the members are sound
 * enough for the rules across them, so a result does not mean that there was no problem.
 */
export type Shape<T> = (value: Json, path: string, problems: Problems) => T | undefined;

/** The type that a shape reads. */
export type TypeOf<S> = S extends Shape<infer T> ? T : never;

/** Checks the rules across the members of a value. */
export type Rules<T> = (value: T, path: string, problems: Problems) => void;

/** A document's problems, and its value when there are none. */
export interface Verdict<T> {
  readonly value: T | undefined;
  readonly problems: readonly Problem[];
}

const MAX_ELEMENTS = 20_000;

/** Adds rules across members to a shape. One that fails does not hold back any other. */
export function withRules<T>(shape: Shape<T>, ...rules: Rules<NoInfer<T>>[]): Shape<T> {
  return (value, path, problems) => {
    const typed = shape(value, path, problems);
    if (typed !== undefined) {
      for (const check of rules) {
        check(typed, path, problems);
      }
    }
    return typed;
  };
}

export function arrayOf<T>(element: Shape<T>): Shape<T[]> {
  return (value, path, problems) => {
    if (!Array.isArray(value)) {
      problems.add(path, "type", "must be an array");
      return undefined;
    }
    if (value.length > MAX_ELEMENTS) {
      problems.add(path, "limit", `has more than ${MAX_ELEMENTS} elements`);
      return undefined;
    }
    const elements = value.map((item, i) => element(item, elementPath(path, i), problems));
    return elements.every((item) => item !== undefined) ? elements : undefined;
  };
}

/** Parses a document and judges it by a shape. */
export function judge<T>(shape: Shape<T>, document: Uint8Array): Verdict<T> {
  const problems = new Problems();
  let value: T | undefined;
  try {
    value = shape(parseJson(document), "$", problems);
  } catch (error) {
    if (!(error instanceof JsonError)) {
      throw error;
    }
    problems.add(error.path, error.rule, error.message);
  }
  return { value: problems.list.length === 0 ? value : undefined, problems: problems.list };
}

/** Returns the value of a valid document, or throws an InvalidDocumentError that names `subject`. */
export function demand<T>(shape: Shape<T>, document: Uint8Array, subject: string): T {
  const { value, problems } = judge(shape, document);
  if (value === undefined) {
    throw new InvalidDocumentError(subject, problems);
  }
  return value;
}
