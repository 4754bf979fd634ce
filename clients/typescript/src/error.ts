import type { Error as Flat, ErrorCode, FieldError } from "./operations.js";

/** An error as the server sends it. Its code may be newer than this package. */
export type ErrorBody = Omit<Flat, "code"> & { code: ErrorCode | (string & {}) };

/** Every failure. Match on `code`; `body` has the fields that the code adds, such as `existing_id`. */
export class BureauError extends Error {
  override readonly name: string = "BureauError";
  readonly code: ErrorBody["code"];
  readonly retryable: boolean;
  readonly requestId: string;

  constructor(
    readonly body: ErrorBody,
    options?: ErrorOptions,
  ) {
    const summary = body.param ? `invalid input for '${body.param}': ${body.message}.` : body.message;
    super([`${body.code}:`, summary, ...(body.field_errors ?? []).map(describeField), body.remediation].join(" "), options);
    this.code = body.code;
    this.retryable = body.retryable;
    this.requestId = body.request_id;
  }
}

function describeField({ field, message, suggestion, allowed_values }: FieldError): string {
  const meant = suggestion ? ` Did you mean '${suggestion}'?` : "";
  return `${field}: ${message}${meant}${allowed_values ? ` Allowed: ${allowed_values.join(", ")}.` : ""}`;
}

/** Returns a failure that no server reported, and that so has no request ID. */
export function localError(fields: Pick<ErrorBody, "code" | "message" | "remediation"> & Partial<ErrorBody>, cause?: unknown): BureauError {
  return new BureauError({ request_id: "", docs_url: "", retryable: false, ...fields }, { cause });
}
