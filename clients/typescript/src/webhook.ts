import { localError } from "./error.js";

/** How far a delivery's time may be from this machine's. */
const toleranceSeconds = 300;

/** Names what changed, and holds none of its data. */
export interface WebhookEvent {
  type: string;
  timestamp: string;
  data: { id: string; request_id: string; workspace_id: string };
}

/** The headers of a fetch `Request`, or of a request to Node's own server. */
type RequestHeaders = Headers | Record<string, string | string[] | undefined>;

/**
 * Checks that a delivery's body, exactly as it arrived, was signed with a webhook's secret in
 * the last five minutes, and returns its event. If not, it throws `unauthorized`.
 */
export async function verifyWebhook(secret: string, headers: RequestHeaders, content: string | Uint8Array): Promise<WebhookEvent> {
  const pairs = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const header = (name: string): string => String(pairs.find(([given]) => given.toLowerCase() === `webhook-${name}`)?.[1] ?? "");
  const body = typeof content === "string" ? content : new TextDecoder("utf-8", { ignoreBOM: true }).decode(content);
  const keyBytes = decode(secret.replace(/^whsec_/, ""));
  if (keyBytes.length > 0 && Math.abs(Date.now() / 1000 - Number(header("timestamp"))) <= toleranceSeconds) {
    const key = await crypto.subtle.importKey("raw", keyBytes, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
    const signed = new TextEncoder().encode(`${header("id")}.${header("timestamp")}.${body}`);
    for (const signature of header("signature").split(" ")) {
      if (signature.startsWith("v1,") && (await crypto.subtle.verify("HMAC", key, decode(signature.slice(3)), signed))) return JSON.parse(body) as WebhookEvent;
    }
  }
  throw localError({
    code: "unauthorized",
    message: "The delivery was not signed with this secret in the last five minutes.",
    remediation: "Pass the body exactly as it arrived, and check the secret and this machine's clock.",
  });
}

/** Returns no bytes for what is not base64. */
function decode(base64: string): Uint8Array<ArrayBuffer> {
  try {
    return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  } catch {
    return new Uint8Array();
  }
}
