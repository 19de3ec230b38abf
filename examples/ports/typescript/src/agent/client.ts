import { isIPv4 } from "node:net";
import { id, token } from "../shape/scalars.js";
import { demand, judge, type Shape } from "../shape/shape.js";
import { Backoff } from "./backoff.js";

/** Where the controller is, and which node is calling. */
export interface ClientConfig {
  readonly url: string;
  readonly nodeId: string;
  readonly nodeToken: string;
  /** The default is 10 s. */
  readonly requestTimeoutMs?: number;
  /** The longest pause after a failure. The default is 15 s. */
  readonly maxBackoffMs?: number;
  /** Permits http:// beyond loopback. */
  readonly allowPlainHttp?: boolean;
}

export interface Reply {
  /** The HTTP status, or 0 when there was no answer. */
  readonly status: number;
  readonly body: Uint8Array;
  readonly retryAfterMs: number;
}

const MAX_REPLY_BYTES = 16 * 1024 * 1024;
const MAX_RETRY_AFTER_MS = 60_000;

export class Client {
  readonly #config: ClientConfig;

  constructor(config: ClientConfig) {
    const { protocol, hostname } = new URL(config.url);
    const loopback = ["localhost", "[::1]"].includes(hostname) || (isIPv4(hostname) && hostname.startsWith("127."));
    if (protocol !== "https:" && !(protocol === "http:" && (loopback || config.allowPlainHttp))) {
      throw new RangeError("the URL must be https, or http to loopback");
    }
    demand(id, encode(config.nodeId), "node id");
    demand(token, encode(config.nodeToken), "token");
    this.#config = config;
  }

  /** Returns the pauses for one loop, or for one post. */
  backoff(): Backoff {
    return new Backoff(this.#config.maxBackoffMs);
  }

  /** Hides the token in text that is to be sent or logged. */
  mask(text: string): string {
    return text.replaceAll(this.#config.nodeToken, "[redacted]");
  }

  /** Adds the node's id and token to the members of a request. */
  request<T extends object>(members: T): T & { nodeId: string; nodeToken: string } {
    return { nodeId: this.#config.nodeId, nodeToken: this.#config.nodeToken, ...members };
  }

  async post(path: string, members: object): Promise<Reply> {
    try {
      const response = await fetch(this.#config.url.replace(/\/$/, "") + path, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(this.request(members)),
        redirect: "manual", // the token is in the body
        signal: AbortSignal.timeout(this.#config.requestTimeoutMs ?? 10_000),
      });
      return { status: response.status, body: await readBody(response), retryAfterMs: retryAfter(response) };
    } catch {
      return { status: 0, body: new Uint8Array(), retryAfterMs: 0 };
    }
  }
}

export function encode(value: unknown): Uint8Array {
  return Buffer.from(JSON.stringify(value));
}

/** Returns the valid answer in a reply with a 2xx status. */
export function answerIn<T>(shape: Shape<T>, { status, body }: Reply): T | undefined {
  return status >= 200 && status < 300 ? judge(shape, body).value : undefined;
}

/** Stops reading once the body is too long to be valid. */
async function readBody({ body }: Response): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > MAX_REPLY_BYTES) {
      break;
    }
  }
  return Buffer.concat(chunks);
}

function retryAfter({ ok, headers }: Response): number {
  const value = (ok ? null : headers.get("retry-after")) ?? "0";
  const ms = /^[0-9]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : 0;
}
