import { BureauError, type ErrorBody, localError } from "./error.js";

export interface Settings {
  /** The base URL, such as http://localhost:8484. */
  server: string;
  token?: string;
  /** The slug of the workspace that the token must belong to. */
  workspace?: string;
  /** How long after its first failure a call is still retried: a minute by default, and 0 for never. */
  retryForMs?: number;
  /** Is told of each failure that will be retried. */
  onRetry?: (error: BureauError, waitMs: number) => void;
  fetch?: typeof fetch;
}

/** A successful answer. */
export interface Answer<Data> {
  data: Data;
  request_id: string;
  next_cursor?: string;
  total?: number;
  /** An earlier call or attempt with this key made the change. */
  replayed?: boolean;
  dry_run?: boolean;
  /** What the call has dropped, guessed or left undone. */
  warnings?: string[];
}

/** An HTTP request that can be sent any number of times. */
export interface Message {
  method: "GET" | "POST";
  path: string;
  headers?: Record<string, string>;
  body?: string | Blob;
  signal?: AbortSignal;
}

const firstBackoffMs = 50;
const longestBackoffMs = 5000;

/** The errors whose retries are over, so that a retry around those does not begin again. */
const final = new WeakSet<BureauError>();

export class Transport {
  constructor(private readonly settings: Settings) {}

  /** Sends a message under the retry policy, and returns its answer. */
  send<Data>(message: Message): Promise<Answer<Data>> {
    return this.retry(message.signal, async () => {
      const response = await this.open(message);
      if (!isFile(response)) return this.answer<Data>(response, message.signal);
      await response.body?.cancel();
      throw localError({ code: "bad_request", message: "The answer is a file, not JSON.", remediation: "Call the operation with stream." });
    });
  }

  /** Makes one attempt at a file, and yields its bytes from an offset on. */
  async *read(message: Message, offset: number): AsyncGenerator<Uint8Array> {
    const response = await this.open(message);
    if (!isFile(response)) {
      await this.answer(response, message.signal);
      throw localError({ code: "bad_request", message: "The answer is JSON, not a file.", remediation: "Call the operation with call." });
    }
    let skip = response.status === 206 ? 0 : offset; // a proxy may ignore Range
    try {
      for await (const chunk of response.body ?? []) {
        if (chunk.length > skip) yield chunk.subarray(skip);
        skip = Math.max(0, skip - chunk.length);
      }
    } catch (cause) {
      throw this.lost(cause, message.signal);
    }
  }

  /** Calls attempt until it succeeds, fails for good, or there is no time left to wait. */
  async retry<T>(signal: AbortSignal | undefined, attempt: () => Promise<T>): Promise<T> {
    let deadline: number | undefined;
    for (let backoff = firstBackoffMs; ; backoff = Math.min(2 * backoff, longestBackoffMs)) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof BureauError) || !error.retryable || final.has(error)) throw error;
        deadline ??= Date.now() + (this.settings.retryForMs ?? 60_000);
        const wait = 1000 * (error.body.retry_after_seconds ?? 0) || (backoff * (1 + Math.random())) / 2;
        if (Date.now() + wait > deadline) {
          final.add(error);
          throw error;
        }
        this.settings.onRetry?.(error, wait);
        await sleep(wait, signal);
      }
    }
  }

  /** Makes one attempt, and returns a successful response whose body is unread. */
  private async open({ path, headers, ...rest }: Message): Promise<Response> {
    const { server, token, workspace } = this.settings;
    let request: Request;
    try {
      const identity = { ...(token && { Authorization: `Bearer ${token.trim()}` }), ...(workspace && { "X-Workspace": workspace }) };
      // Following a redirect would turn a write into a read that seems to succeed.
      request = new Request(server.replace(/\/$/, "") + path, { ...rest, headers: { ...headers, ...identity }, redirect: "manual" });
      if (!request.url.startsWith("http")) throw new TypeError(request.url);
    } catch (cause) {
      const remediation = "Give the address in full, such as http://localhost:8484, and a token and a key of plain ASCII.";
      throw localError({ code: "bad_request", message: "The server's address or a header cannot be used.", remediation }, cause);
    }
    const response = await (this.settings.fetch ?? fetch)(request).catch((cause: unknown) => {
      throw this.lost(cause, rest.signal);
    });
    if (response.ok) return response;
    const error = (await this.json<{ error?: ErrorBody & { detail?: object } }>(response, rest.signal))?.error;
    if (!error?.code) throw this.foreign(response);
    const { detail, ...common } = error;
    throw new BureauError({ ...common, ...detail });
  }

  private async answer<Data>(response: Response, signal?: AbortSignal): Promise<Answer<Data>> {
    const answer = await this.json<Answer<Data>>(response, signal);
    if (answer?.data === undefined) throw this.foreign(response);
    return answer;
  }

  private async json<T>(response: Response, signal?: AbortSignal): Promise<T | undefined> {
    const text = await response.text().catch((cause: unknown) => {
      throw this.lost(cause, signal);
    });
    try {
      return JSON.parse(text) as T;
    } catch {
      return undefined;
    }
  }

  /** Explains why no whole reply came. */
  private lost(cause: unknown, signal?: AbortSignal): BureauError {
    if (signal?.aborted) return aborted(cause);
    if (/CERT|UNABLE_TO_VERIFY/.test((cause as { cause?: { code?: string } } | undefined)?.cause?.code ?? "")) {
      const remediation = "Use the name that the certificate was issued for, or trust its issuer on this machine.";
      return localError({ code: "unavailable", message: "The server's certificate is not trusted.", remediation }, cause);
    }
    const message = "The server could not be reached, or its reply was lost.";
    return localError({ code: "unavailable", retryable: true, message, remediation: "Check the address and that the server is running, and try again." }, cause);
  }

  /** Explains a reply that Bureau did not write, such as a proxy's. */
  private foreign({ status, headers }: Response): BureauError {
    return localError({
      code: status === 413 ? "too_large" : "unavailable",
      retryable: status >= 500 || status === 429 || status === 408,
      retry_after_seconds: Number(headers.get("Retry-After")) || undefined,
      message: `Something other than Bureau answered, with HTTP status ${status}.`,
      remediation: "Check the server's address, and that Bureau is running behind its proxy.",
    });
  }
}

export function aborted(cause: unknown): BureauError {
  return localError({ code: "cancelled", message: "The call was aborted.", remediation: "Send it again if it is still wanted." }, cause);
}

function isFile({ headers }: Response): boolean {
  return headers.has("Content-Disposition") || headers.get("Content-Type") === "text/event-stream";
}

/** Ends early at an abort, which the next attempt then reports. */
function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}
