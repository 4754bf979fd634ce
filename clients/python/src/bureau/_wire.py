"""One request and its reply, apart from how they travel."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import httpx

from ._error import BureauError, local_error

# Above the longest wait_seconds that a server allows.
TIMEOUT = httpx.Timeout(360, connect=10)


@dataclass
class Message:
    """An HTTP request that can be sent any number of times."""

    method: str
    path: str
    headers: dict[str, str] = field(default_factory=dict)
    content: bytes = b""
    upload: IO[bytes] | None = None
    upload_from: int = 0
    # Gets the bytes of a successful reply, of which `received` have come so far.
    sink: IO[bytes] | None = None
    received: int = 0

    def chunks(self) -> Iterator[bytes]:
        if self.upload is not None:
            self.upload.seek(self.upload_from)
            while chunk := self.upload.read(1 << 16):
                yield chunk


class Reply:
    """Takes a response's bytes as they come."""

    def __init__(self, message: Message, response: httpx.Response) -> None:
        self.message, self.response, self.body = message, response, bytearray()
        self.skip = 0 if response.status_code == 206 else message.received  # whatever is in between may ignore Range

    def take(self, chunk: bytes) -> None:
        if self.message.sink is None or not self.response.is_success:
            self.body += chunk
            return
        fresh, self.skip = chunk[self.skip :], max(0, self.skip - len(chunk))
        self.message.sink.write(fresh)
        self.message.received += len(fresh)

    def envelope(self) -> dict[str, Any]:
        """Returns the body of a success, or raises the error of a failure."""
        if self.message.sink is not None and self.response.is_success:
            return {}
        try:
            body = json.loads(self.body)
        except ValueError:
            body = None
        if isinstance(body, dict) and self.response.is_success and "data" in body:
            return body
        if isinstance(body, dict) and isinstance(error := body.get("error"), dict) and "retryable" in error:
            raise BureauError(error.get("detail", {}) | error)
        raise self.foreign()

    def foreign(self) -> BureauError:
        """Explains a reply that Bureau did not write, such as a proxy's."""
        status = self.response.status_code
        error = local_error(
            "too_large" if status == 413 else "unavailable",
            f"Something other than Bureau answered, with HTTP status {status}.",
            "Check the server's address, and that Bureau is running behind its proxy.",
            retryable=status >= 500 or status in (408, 429),
        )
        if (seconds := self.response.headers.get("Retry-After", "")).isdecimal():
            error.body["retry_after_seconds"] = int(seconds)
        return error


def lost(cause: httpx.RequestError) -> BureauError:
    """Explains why no whole reply came."""
    if isinstance(cause, httpx.UnsupportedProtocol | httpx.LocalProtocolError):
        remedy = "Give the address in full, such as http://localhost:8484, and a token of plain ASCII."
        error = local_error("bad_request", "The server's address or a header cannot be used.", remedy)
    else:
        remedy = "Check the address and that the server is running, and try again."
        error = local_error("unavailable", "The server could not be reached, or its reply was lost.", remedy, retryable=True)
    error.__cause__ = cause
    return error
