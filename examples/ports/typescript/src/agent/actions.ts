// The agent's side of "Actions" in docs/protocol.md.

import { randomUUID } from "node:crypto";
import type { Json } from "../json/parse.js";
import { actionResultResponse, nodeAction } from "../messages/action.js";
import { Problems } from "../problems.js";
import { id as idShape } from "../shape/scalars.js";
import type { TypeOf } from "../shape/shape.js";
import { answerIn, type Client } from "./client.js";

type Action = TypeOf<typeof nodeAction>;

/** A handler resolves to the action's output, or rejects to fail it. */
export type Handlers = Partial<Record<Action["actionName"], (action: Action) => Promise<string>>>;

interface Status {
  readonly status: "running" | "succeeded" | "failed";
  readonly resultText?: string;
  readonly claimId?: string;
}

const REMEMBERED = 100;

export class Actions {
  /** The ids from their first sight until their last post is answered. */
  readonly #inHand = new Set<string>();
  /** The last results, oldest first. */
  readonly #finished = new Map<string, Status>();
  #queue = Promise.resolve();

  constructor(
    private readonly client: Client,
    private readonly handlers: Handlers,
  ) {}

  /** Takes one entry of pendingActions, and returns at once. */
  offer(entry: Json): void {
    const id = entry instanceof Map ? idShape(entry.get("id") ?? null, "$", new Problems()) : undefined;
    if (id === undefined || this.#inHand.has(id)) {
      return;
    }
    const problems = new Problems();
    const action = nodeAction(entry, "$", problems);
    const handler = action && this.handlers[action.actionName];
    const earlier = this.#finished.get(id);
    let work: Promise<void>;
    if (earlier !== undefined) {
      work = this.#finish(id, earlier);
    } else if (action === undefined || problems.list.length > 0 || action.nodeId !== this.client.request({}).nodeId) {
      work = this.#finish(id, { status: "failed", resultText: "invalid action" });
    } else if (action.status !== "pending") {
      return;
    } else if (handler === undefined) {
      work = this.#finish(id, { status: "failed", resultText: `no handler for ${action.actionName}` });
    } else {
      work = this.#queue = this.#queue.then(() => this.#run(id, () => handler(action)));
    }
    this.#inHand.add(id);
    void work.then(() => this.#inHand.delete(id));
  }

  async #run(id: string, handle: () => Promise<string>): Promise<void> {
    const claimId = randomUUID();
    if (!(await this.#post(id, { status: "running", claimId }))) {
      return;
    }
    let result: Status;
    try {
      result = { status: "succeeded", resultText: repair(this.client.mask(await handle())), claimId };
    } catch (error) {
      result = { status: "failed", resultText: repair(this.client.mask(String(error))), claimId };
    }
    await this.#finish(id, result);
  }

  async #finish(id: string, result: Status): Promise<void> {
    this.#finished.set(id, result);
    for (const old of [...this.#finished.keys()].slice(0, -REMEMBERED)) {
      this.#finished.delete(old);
    }
    await this.#post(id, result);
  }

  /** Posts a status until that is answered, and returns whether it was accepted. */
  async #post(actionId: string, status: Status): Promise<boolean> {
    const backoff = this.client.backoff();
    for (;;) {
      const reply = await this.client.post("/spark/v1/nodes/action-result", { actionId, ...status });
      const answer = answerIn(actionResultResponse, reply);
      if (answer !== undefined) {
        return answer.accepted;
      }
      await backoff.pause(reply);
    }
  }
}

/** Returns valid text: 65,536 UTF-16 units are never more code points than that. */
function repair(text: string): string {
  return text.slice(0, 65_536).toWellFormed();
}
