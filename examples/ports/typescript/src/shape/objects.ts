import type { JsonObject } from "../json/parse.js";
import { memberPath } from "../path.js";
import type { Problems } from "../problems.js";
import { type Literal, oneOf } from "./scalars.js";
import type { Shape } from "./shape.js";

/** An object that is being read. */
interface Reading {
  readonly object: JsonObject;
  readonly path: string;
  readonly problems: Problems;
  /** The names that a layout has claimed so far. The rest are unknown. */
  readonly claimed: Set<string>;
}

/** Some of an object's members. `open` and `closed` make a shape of it. */
export interface Layout<T> {
  /** The names of the members, in every variant. */
  readonly names: readonly string[];
  read(reading: Reading): T | undefined;
}

type Shapes<T> = { readonly [Name in keyof T]: Shape<T[Name]> };
type Variant = readonly [tag: Literal, layout: Layout<object>];
type Tagged<Name extends string, V> = V extends readonly [infer Tag, Layout<infer T>] ? Record<Name, Tag> & T : never;

/** The required members and the optional ones. */
export function members<R extends object, O extends object = object>(
  required: Shapes<R>,
  optional?: Shapes<O>,
): Layout<R & Partial<O>> {
  const shapes = Object.entries<Shape<unknown>>({ ...required, ...optional });
  return {
    names: shapes.map(([name]) => name),
    read({ object, path, problems, claimed }) {
      const result: Record<string, unknown> = {};
      let sound = true;
      for (const [name, shape] of shapes) {
        claimed.add(name);
        const value = object.get(name);
        if (value !== undefined) {
          result[name] = shape(value, memberPath(path, name), problems);
          sound &&= result[name] !== undefined;
        } else if (Object.hasOwn(required, name)) {
          problems.add(memberPath(path, name), "required", "is required");
          sound = false;
        }
      }
      return sound ? (result as R & Partial<O>) : undefined;
    },
  };
}

/** The members of two layouts together. */
export function both<A extends object, B extends object>(first: Layout<A>, second: Layout<B>): Layout<A & B> {
  return {
    names: [...first.names, ...second.names],
    read(reading) {
      const a = first.read(reading);
      const b = second.read(reading);
      return a && b && { ...a, ...b };
    },
  };
}

/** A discriminator, and the members of the variant that it chooses. */
export function union<Name extends string, const V extends readonly Variant[]>(
  name: Name,
  ...variants: V
): Layout<Tagged<Name, V[number]>> {
  const layouts = new Map<Literal | undefined, Layout<object>>(variants);
  const discriminator = members<Record<string, Literal>>({ [name]: oneOf(...variants.map(([tag]) => tag)) });
  const names = [name, ...variants.flatMap(([, layout]) => layout.names)];
  return {
    names,
    read(reading) {
      const tag = discriminator.read(reading);
      const layout = layouts.get(tag?.[name]);
      if (layout === undefined) {
        // Without a variant, the members that depend on it are not judged, not even as unknown.
        names.forEach((dependent) => reading.claimed.add(dependent));
        return undefined;
      }
      const rest = layout.read(reading);
      return rest && ({ ...tag, ...rest } as Tagged<Name, V[number]>);
    },
  };
}

/** An object that ignores unknown members. */
export function open<T>(layout: Layout<T>): Shape<T> {
  return objectOf(layout, "ignored");
}

/** An object that refuses unknown members. */
export function closed<T>(layout: Layout<T>): Shape<T> {
  return objectOf(layout, "refused");
}

function objectOf<T>(layout: Layout<T>, unknownMembers: "ignored" | "refused"): Shape<T> {
  return (value, path, problems) => {
    if (!(value instanceof Map)) {
      problems.add(path, "type", "must be an object");
      return undefined;
    }
    const claimed = new Set<string>();
    const result = layout.read({ object: value, path, problems, claimed });
    for (const name of value.keys()) {
      if (unknownMembers === "refused" && !claimed.has(name)) {
        problems.add(memberPath(path, name), "unknown-member", "is not a member of this object");
      }
    }
    return result;
  };
}
