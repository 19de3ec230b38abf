/** The path of a member of the object at `path`. */
export function memberPath(path: string, name: string): string {
  return /^[A-Za-z0-9_]+$/.test(name) ? `${path}.${name}` : `${path}[${JSON.stringify(name)}]`;
}

/** The path of an element of the array at `path`. */
export function elementPath(path: string, index: number): string {
  return `${path}[${index}]`;
}
