export { Client, type CallOptions, type Job, type RunOptions } from "./client.js";
export { BureauError, type ErrorBody } from "./error.js";
export type * as types from "./operations.js";
export type { Operations } from "./operations.js";
export type { Answer, Settings } from "./transport.js";
export { verifyWebhook, type WebhookEvent } from "./webhook.js";
