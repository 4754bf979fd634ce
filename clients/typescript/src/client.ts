import { BureauError, localError } from "./error.js";
import type { Approval, JobState, Operations } from "./operations.js";
import { aborted, type Answer, type Message, type Settings, Transport } from "./transport.js";

export type Job = JobState;

export interface CallOptions {
  signal?: AbortSignal;
  /** If the call is held back, last until a person has decided. */
  awaitApproval?: boolean;
}

export interface RunOptions extends CallOptions {
  /** Is told of the job about once a second. */
  onProgress?: (job: Job) => void;
}

type Catalog = Record<string, { args: object; data: unknown }>;
type Item<List> = List extends (infer T)[] ? T : never;
/** The ids of the operations that answer with a Shape, and of those that answer with bytes. */
type Answering<Ops extends Catalog, Shape> = Exclude<{ [Id in keyof Ops]: Ops[Id]["data"] extends Shape ? Id : never }[keyof Ops], Streaming<Ops>> & string;
type Streaming<Ops extends Catalog> = { [Id in keyof Ops]: [Ops[Id]["data"]] extends [never] ? Id : never }[keyof Ops] & string;
type Succeeded<J> = J extends { result: infer Result } ? Omit<J, "result"> & { result: NonNullable<Result> } : never;
type Feed = Operations["changes.list"];

/** The wait_seconds of a request that only waits. */
const longWait = 25;

/** How long an aborted run goes on, to learn the id of a job that it may have started and to cancel it. */
const graceMs = 3000;

/**
 * Calls one server with one credential. Every write gets an idempotency key, and is sent again
 * while its error is retryable. For a workspace's own kinds, pass the output of `bureau types`.
 */
export class Client<Ops extends Catalog = Operations> {
  private readonly transport: Transport;

  constructor(settings: Settings) {
    this.transport = new Transport(settings);
  }

  /** Calls an operation, and returns its data. */
  async call<Id extends keyof Ops & string>(id: Id, args: Ops[Id]["args"], options?: CallOptions): Promise<Ops[Id]["data"]> {
    return (await this.request(id, args, options)).data;
  }

  /** Is `call`, but returns the whole answer, with its request ID and any warnings. */
  request<Id extends keyof Ops & string>(id: Id, args: Ops[Id]["args"], options?: CallOptions): Promise<Answer<Ops[Id]["data"]>> {
    return this.send(messageFor(id, args, options), options);
  }

  /** Yields every item of a list, fetching each page when it is reached. */
  async *items<Id extends Answering<Ops, unknown[]>>(id: Id, args: Ops[Id]["args"], options?: CallOptions): AsyncGenerator<Item<Ops[Id]["data"]>> {
    for (let next: object = args; ; ) {
      const page = await this.send<Item<Ops[Id]["data"]>[]>(messageFor(id, next, options));
      yield* page.data;
      if (!page.next_cursor || (id === "changes.list" && page.data.length === 0)) return; // a feed always has a cursor
      next = { ...args, cursor: page.next_cursor };
    }
  }

  /** Yields pages of the change feed as they are committed. Store each `next_cursor` with what you have applied. */
  async *follow(args: Feed["args"] = {}, options?: CallOptions): AsyncGenerator<Answer<Feed["data"]>> {
    for (let { cursor } = args; ; ) {
      const wait_seconds = cursor === "now" ? 0 : longWait; // a retry would start from a later now
      const page = await this.send<Feed["data"]>(messageFor("changes.list", { ...args, cursor, wait_seconds }, options));
      cursor = page.next_cursor;
      if (page.data.length > 0) yield page;
    }
  }

  /** Starts a tool or other long work, and returns its job once that has succeeded. An abort cancels the job. */
  async run<Id extends Answering<Ops, { progress: number }>>(id: Id, args: Ops[Id]["args"], options: RunOptions = {}): Promise<Succeeded<Ops[Id]["data"]>> {
    const { signal } = options;
    if (signal?.aborted) throw aborted(signal.reason);
    const grace = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const startGrace = (): void => void (timer = setTimeout(() => grace.abort(), graceMs));
    const start = messageFor(id, { ...args, wait_seconds: 0 }, grace);
    signal?.addEventListener("abort", startGrace);
    try {
      // Sending the key again restarts a job that failed with a retryable code.
      const done: object = await this.transport.retry(signal, async () => {
        const job = (await this.send<Job>(start, options)).data;
        try {
          return job.status === "succeeded" ? job : await this.wait(job.id, options);
        } catch (error) {
          if (signal?.aborted) await this.send(messageFor("jobs.cancel", { id: job.id }, grace)).catch(() => undefined);
          throw error;
        }
      });
      return done as Succeeded<Ops[Id]["data"]>;
    } finally {
      signal?.removeEventListener("abort", startGrace);
      clearTimeout(timer);
    }
  }

  /** Waits for a job to succeed, and throws its error if it does not. */
  async wait(id: string, options: RunOptions = {}): Promise<Succeeded<Job>> {
    const poll = messageFor("jobs.get", { id, wait_seconds: options.onProgress ? 1 : longWait }, options);
    try {
      for (;;) {
        const job = (await this.send<Job>(poll)).data;
        if (job.error) throw new BureauError(job.error);
        if (job.status === "succeeded") return job as Succeeded<Job>;
        options.onProgress?.(job);
      }
    } catch (error) {
      if (error instanceof BureauError) error.body.job_id = id;
      throw error;
    }
  }

  /** Waits for a person's decision. It returns the call's data, or throws why the call was not made. */
  async waitForApproval(id: string, options?: CallOptions): Promise<unknown> {
    for (;;) {
      const approval = (await this.send<Approval>(messageFor("approvals.get", { id, wait_seconds: longWait }, options))).data;
      if (approval.error) throw new BureauError(approval.error);
      if (approval.status !== "pending") return approval.result;
    }
  }

  /** Stores a file. A Blob from Node's `openAsBlob` is streamed from the disk. */
  async upload(name: string, body: Blob, options?: CallOptions): Promise<Operations["files.upload"]["data"]> {
    const headers = { "Content-Type": "application/octet-stream", "Idempotency-Key": newKey() };
    const message: Message = { method: "POST", path: `/v1/files?name=${encodeURIComponent(name)}`, headers, body, signal: options?.signal };
    return (await this.send<Operations["files.upload"]["data"]>(message, options)).data;
  }

  /** Yields a stored file's bytes. If the connection breaks, it goes on from where it stopped. */
  async *download(id: string, { signal }: CallOptions = {}): AsyncGenerator<Uint8Array> {
    let chunks: AsyncGenerator<Uint8Array> | undefined;
    let offset = 0;
    const next = async (): Promise<IteratorResult<Uint8Array>> => {
      const headers: Record<string, string> = offset > 0 ? { Range: `bytes=${offset}-` } : {};
      chunks ??= this.transport.read({ method: "GET", path: `/v1/files/${encodeURIComponent(id)}/content`, headers, signal }, offset);
      return chunks.next().catch((error: unknown) => {
        chunks = undefined;
        throw error;
      });
    };
    try {
      for (let chunk = await this.transport.retry(signal, next); !chunk.done; chunk = await this.transport.retry(signal, next)) {
        offset += chunk.value.length;
        yield chunk.value;
      }
    } finally {
      await chunks?.return(undefined);
    }
  }

  /** Yields the bytes of an export or a document. One that breaks off throws `unavailable`. */
  async *stream<Id extends Streaming<Ops>>(id: Id, args: Ops[Id]["args"], options?: CallOptions): AsyncGenerator<Uint8Array> {
    const [chunks, first] = await this.transport.retry(options?.signal, async () => {
      const opened = this.transport.read(messageFor(id, args, options), 0);
      return [opened, await opened.next()] as const;
    });
    try {
      if (!first.done) yield first.value;
      yield* chunks;
    } finally {
      await chunks.return(undefined);
    }
  }

  private async send<Data>(message: Message, options?: CallOptions): Promise<Answer<Data>> {
    try {
      return await this.transport.send<Data>(message);
    } catch (error) {
      if (!options?.awaitApproval || !(error instanceof BureauError) || error.code !== "approval_required") throw error;
      await this.waitForApproval(error.body.approval_id ?? "", options);
      return this.transport.send<Data>(message); // its key now gives the result
    }
  }
}

function messageFor(id: string, args: object, options?: CallOptions): Message {
  const hasKey = "idempotency_key" in args && Boolean(args.idempotency_key);
  const headers = { "Content-Type": "application/json", ...(!hasKey && { "Idempotency-Key": newKey() }) };
  return { method: "POST", path: `/v1/operations/${encodeURIComponent(id.replace(".", "_"))}`, headers, body: encode(args), signal: options?.signal };
}

/** JSON has no NaN, and the null that would stand for it empties a field. */
function encode(args: object): string {
  try {
    return JSON.stringify(args, (name, value: unknown) => {
      if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`${name} is ${value}`);
      return value;
    });
  } catch (cause) {
    const remediation = "Give only text, finite numbers, booleans, arrays and plain objects.";
    throw localError({ code: "bad_request", message: `The arguments cannot be written as JSON: ${(cause as Error).message}.`, remediation }, cause);
  }
}

function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
