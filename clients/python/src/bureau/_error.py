from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .operations import Error, ErrorCode, FieldError


class BureauError(Exception):
    """Every failure. Match on `code`; `body` has the fields that the code adds, such as `existing_id`."""

    def __init__(self, body: Error) -> None:
        super().__init__(body)
        self.body = body
        self.code: str = body["code"]  # which may be newer than this package
        self.retryable = body["retryable"]
        self.request_id = body["request_id"]
        self._final = False  # its retries are over, so a retry around those must not begin again

    def __str__(self) -> str:
        fields = map(describe_field, self.body.get("field_errors", []))
        param, message = self.body.get("param"), self.body["message"]
        summary = f"invalid input for '{param}': {message}." if param else message
        return " ".join([f"{self.code}:", summary, *fields, self.body["remediation"]])


def describe_field(problem: FieldError) -> str:
    text = f"{problem['field']}: {problem['message']}"
    if suggestion := problem.get("suggestion"):
        text += f" Did you mean '{suggestion}'?"
    if allowed := problem.get("allowed_values"):
        text += f" Allowed: {', '.join(allowed)}."
    return text


def local_error(code: ErrorCode, message: str, remediation: str, *, retryable: bool = False) -> BureauError:
    """Returns a failure that no server reported, and that so has no request ID."""
    return BureauError(
        {"code": code, "message": message, "remediation": remediation, "retryable": retryable, "request_id": "", "docs_url": ""}
    )
