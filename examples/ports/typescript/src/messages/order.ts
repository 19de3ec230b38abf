import { elementPath } from "../path.js";
import type { Problems } from "../problems.js";

/** Checks that the array at `path` ascends strictly by id. Ids are ASCII, so `<=` compares bytes. */
export function checkOrder(nodes: readonly { swarmNodeId: string }[], path: string, problems: Problems): void {
  nodes.forEach((node, i) => {
    const previous = nodes[i - 1];
    if (previous !== undefined && node.swarmNodeId <= previous.swarmNodeId) {
      problems.add(`${elementPath(path, i)}.swarmNodeId`, "order", "must be above the one before it");
    }
  });
}
