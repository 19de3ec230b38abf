export { type AgentConfig, runAgent } from "./agent/agent.js";
export { digest } from "./digest.js";
export { isFresh } from "./fresh.js";
export type { Digest } from "./json/canonical.js";
export { isKind, type Kind } from "./kinds.js";
export { InvalidDocumentError, type Problem, type Rule } from "./problems.js";
export { validate, validateReceipt } from "./validate.js";
