import { elementPath, memberPath } from "../path.js";
import { JsonError, syntaxError } from "./error.js";
import { decodeUtf8 } from "./utf8.js";

/** A parsed value. Objects are maps, so that a name such as `__proto__` is like any other. */
export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = Map<string, Json>;

const MAX_BYTES = 16 * 1024 * 1024;
const MAX_DEPTH = 64;
const MAX_MEMBERS = 20_000;

const SPACE = /[ \t\n\r]*/y;
const NUMBER_OR_LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const UNESCAPED = /[ !#-[\]-\uffff]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;

/**
 * Parses a document, or throws a JsonError. JSON.parse alone will not do: it accepts repeated
 * members and unpaired surrogates, and has no limits.
 */
export function parseJson(bytes: Uint8Array): Json {
  if (bytes.length > MAX_BYTES) {
    throw new JsonError("$", "limit", `is longer than ${MAX_BYTES} bytes`);
  }
  return new Parser(decodeUtf8(bytes)).document();
}

class Parser {
  private offset = 0;
  /** The member names and element indexes that lead to the current value. */
  private readonly trail: (string | number)[] = [];

  constructor(private readonly text: string) {}

  document(): Json {
    const value = this.value();
    if (this.peek() !== undefined) {
      throw this.error("data after the value");
    }
    return value;
  }

  private value(): Json {
    switch (this.peek()) {
      case "{":
        return this.object();
      case "[":
        return this.array();
      case '"':
        return this.string();
      default:
        return this.numberOrLiteral();
    }
  }

  private object(): JsonObject {
    const object: JsonObject = new Map();
    this.items("{", "}", () => {
      const name = this.string();
      this.trail.push(name);
      if (object.has(name)) {
        throw new JsonError(this.path(), "duplicate-member", "appears twice");
      }
      if (object.size === MAX_MEMBERS) {
        throw new JsonError("$", "limit", `has an object of more than ${MAX_MEMBERS} members`);
      }
      this.expect(":");
      object.set(name, this.value());
      this.trail.pop();
    });
    return object;
  }

  private array(): Json[] {
    const array: Json[] = [];
    this.items("[", "]", () => {
      this.trail.push(array.length);
      array.push(this.value());
      this.trail.pop();
    });
    return array;
  }

  /** Reads a comma-separated list between two brackets. */
  private items(open: string, close: string, readItem: () => void): void {
    if (this.trail.length === MAX_DEPTH) {
      throw new JsonError("$", "limit", `is nested deeper than ${MAX_DEPTH}`);
    }
    this.expect(open);
    if (this.accept(close)) {
      return;
    }
    do {
      readItem();
    } while (this.accept(","));
    this.expect(close);
  }

  private string(): string {
    this.expect('"');
    const start = this.offset - 1;
    do {
      this.skip(UNESCAPED);
    } while (this.skip(ESCAPE));
    if (this.text[this.offset] !== '"') {
      throw this.error("control character, bad escape or end of input in a string");
    }
    this.offset++;
    const value = JSON.parse(this.text.slice(start, this.offset)) as string;
    if (!value.isWellFormed()) {
      throw this.error("unpaired surrogate in the string", start);
    }
    return value;
  }

  private numberOrLiteral(): number | boolean | null {
    const start = this.offset;
    if (!this.skip(NUMBER_OR_LITERAL)) {
      throw this.error("expected a value");
    }
    return JSON.parse(this.text.slice(start, this.offset)) as number | boolean | null;
  }

  private expect(character: string): void {
    if (!this.accept(character)) {
      throw this.error(`expected '${character}'`);
    }
  }

  private accept(character: string): boolean {
    const found = this.peek() === character;
    if (found) {
      this.offset++;
    }
    return found;
  }

  /** Skips white space and returns the character after it. */
  private peek(): string | undefined {
    this.skip(SPACE);
    return this.text[this.offset];
  }

  /** Moves past a sticky pattern, if it matches here. */
  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.offset;
    const found = pattern.test(this.text);
    if (found) {
      this.offset = pattern.lastIndex;
    }
    return found;
  }

  private path(): string {
    return this.trail.reduce<string>(
      (path, step) => (typeof step === "string" ? memberPath(path, step) : elementPath(path, step)),
      "$",
    );
  }

  private error(reason: string, offset: number = this.offset): JsonError {
    return syntaxError(this.text.slice(0, offset), reason);
  }
}
