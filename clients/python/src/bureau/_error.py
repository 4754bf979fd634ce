from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .operations import Error, ErrorCode


class BureauError(Exception):
    """Every failure. Match on `code`; `body` has the fields that the code adds, such as `existing_id`."""

    def __init__(self, body: Error) -> None:
        super().__init__(body)
        self.body = body
        self.code: str = body["code"]  # which may be newer than this package
        self.retryable = body["retryable"]
        self.request_id = body["request_id"]

    def __str__(self) -> str:
        return f"{self.code}: {self.body['message']} {self.body['remediation']}"


def local_error(code: ErrorCode, message: str, remediation: str, *, retryable: bool = False) -> BureauError:
    """Returns a failure that no server reported, and that so has no request ID."""
    return BureauError(
        {"code": code, "message": message, "remediation": remediation, "retryable": retryable, "request_id": "", "docs_url": ""}
    )
