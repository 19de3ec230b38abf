import type { Shape } from "./shape.js";

export type Literal = string | number | boolean;

export const boolean: Shape<boolean> = oneOf(true, false);
export const anyString: Shape<string> = matching(/^/, "a string");

// With the u flag, a pattern counts code points.
export const id: Shape<string> = matching(/^[A-Za-z0-9._:-]{1,128}$/, "1 to 128 of A-Z a-z 0-9 . _ : -");
export const token: Shape<string> = matching(/^[!-~]{1,4096}$/, "1 to 4096 characters from ! to ~");
export const name: Shape<string> = matching(
  /^[ -~\u0080-\u{10ffff}]{1,255}$/u,
  "1 to 255 code points without an ASCII control character",
);
export const text: Shape<string> = matching(/^.{0,65536}$/su, "at most 65536 code points");
export const platform: Shape<string> = matching(
  /^[a-z0-9.]{1,32}(?:\/[a-z0-9.]{1,32}){1,2}$/,
  "os/arch or os/arch/variant",
);
export const sha256: Shape<string> = matching(/^sha256:[0-9a-f]{64}$/, "sha256: and 64 of 0-9 a-f");

export const time: Shape<number> = numeric("an integer", 0, Number.MAX_SAFE_INTEGER);
export const count: Shape<number> = numeric("an integer", 0, Number.MAX_SAFE_INTEGER);
export const sequence: Shape<number> = numeric("an integer", 1, Number.MAX_SAFE_INTEGER);
export const amount: Shape<number> = numeric("a number", 0, Number.MAX_VALUE);

/** An enum or a constant. All the choices have the same JSON type. */
export function oneOf<const T extends Literal>(...choices: T[]): Shape<T> {
  const message = `must be one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}`;
  return (value, path, problems) => {
    const chosen = choices.find((choice) => choice === value);
    if (chosen === undefined) {
      problems.add(path, typeof value === typeof choices[0] ? "enum" : "type", message);
    }
    return chosen;
  };
}

function matching(pattern: RegExp, description: string): Shape<string> {
  return (value, path, problems) => {
    if (typeof value !== "string") {
      problems.add(path, "type", "must be a string");
      return undefined;
    }
    if (!pattern.test(value)) {
      problems.add(path, "format", `must be ${description}`);
      return undefined;
    }
    return value;
  };
}

function numeric(sort: "an integer" | "a number", min: number, max: number): Shape<number> {
  return (value, path, problems) => {
    if (typeof value !== "number" || (sort === "an integer" && isFraction(value))) {
      problems.add(path, "type", `must be ${sort}`);
      return undefined;
    }
    if (value < min || value > max) {
      problems.add(path, "range", `must be from ${min} to ${max}`);
      return undefined;
    }
    return value;
  };
}

/** A number too large for a double parses as an infinity, which is out of range but no fraction. */
function isFraction(value: number): boolean {
  return Number.isFinite(value) && !Number.isInteger(value);
}
