import { localError } from "./error.js";

/** How far a delivery's time may be from this machine's. */
const toleranceSeconds = 300;

/**
 * Checks that a delivery's body, exactly as it arrived, was signed with a webhook's secret in
 * the last five minutes, and returns its event. If not, it throws `unauthorized`.
 */
export async function verifyWebhook(secret: string, headers: HeadersInit, body: string): Promise<unknown> {
  const header = (name: string): string => new Headers(headers).get(`webhook-${name}`) ?? "";
  const keyBytes = decode(secret.replace(/^whsec_/, ""));
  if (keyBytes.length > 0 && Math.abs(Date.now() / 1000 - Number(header("timestamp"))) <= toleranceSeconds) {
    const key = await crypto.subtle.importKey("raw", keyBytes, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
    const signed = new TextEncoder().encode(`${header("id")}.${header("timestamp")}.${body}`);
    for (const signature of header("signature").split(" ")) {
      if (signature.startsWith("v1,") && (await crypto.subtle.verify("HMAC", key, decode(signature.slice(3)), signed))) return JSON.parse(body);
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
