"""One request and its reply, apart from how they travel."""

import hashlib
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
    sink: "Sink | None" = None

    def chunks(self) -> Iterator[bytes]:
        if self.upload is not None:
            self.upload.seek(self.upload_from)
            while chunk := self.upload.read(1 << 16):
                yield chunk


class Sink:
    """Writes the bytes of a file that a message asks for, over any number of replies."""

    def __init__(self, to: IO[bytes]) -> None:
        self.to, self.received, self.digest, self.etag = to, 0, hashlib.sha256(), ""

    def write(self, chunk: bytes) -> None:
        self.to.write(chunk)
        self.digest.update(chunk)
        self.received += len(chunk)

    def is_damaged(self) -> bool:
        """A stored file's ETag is its SHA-256, unless a proxy has replaced it."""
        got, want = self.digest.hexdigest(), self.etag.strip('"')
        return len(want) == len(got) and want != got


class Reply:
    """Takes a response's bytes as they come."""

    def __init__(self, message: Message, response: httpx.Response) -> None:
        self.message, self.response, self.body = message, response, bytearray()
        streams = "Content-Disposition" in response.headers or response.headers.get("Content-Type") == "text/event-stream"
        self.is_file = response.is_success and streams
        self.sink, self.skip = message.sink if self.is_file else None, 0
        if self.sink:
            self.sink.etag = response.headers.get("ETag", "")
            self.skip = 0 if response.status_code == 206 else self.sink.received  # a proxy may ignore Range

    def take(self, chunk: bytes) -> None:
        if self.sink:
            self.sink.write(chunk[self.skip :])
            self.skip = max(0, self.skip - len(chunk))
        elif not self.is_file:
            self.body += chunk

    def envelope(self) -> dict[str, Any]:
        """Returns the body of a success, or raises the error of a failure."""
        if self.sink:
            return {}
        if self.is_file:
            raise local_error("bad_request", "The answer is a file, not JSON.", "Call the operation with stream.")
        try:
            body = json.loads(self.body)
        except ValueError:
            body = None
        if isinstance(body, dict) and self.response.is_success and "data" in body:
            if self.message.sink:
                raise local_error("bad_request", "The answer is JSON, not a file.", "Call the operation with call.")
            return body
        if isinstance(body, dict) and isinstance(error := body.get("error"), dict) and "retryable" in error:
            detail = error.pop("detail", {})
            raise BureauError(error | detail)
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


# What httpx raises when a request cannot be written, sent or answered.
SEND_ERRORS = (httpx.RequestError, httpx.InvalidURL, UnicodeEncodeError)


def lost(cause: Exception) -> BureauError:
    """Explains why no whole reply came."""
    if isinstance(cause, httpx.UnsupportedProtocol | httpx.LocalProtocolError) or not isinstance(cause, httpx.RequestError):
        remedy = "Give the address in full, such as http://localhost:8484, and a token of plain ASCII."
        error = local_error("bad_request", "The server's address or a header cannot be used.", remedy)
    elif "CERTIFICATE_VERIFY_FAILED" in str(cause):
        remedy = "Use the name that the certificate was issued for, or trust its issuer on this machine."
        error = local_error("unavailable", "The server's certificate is not trusted.", remedy)
    else:
        remedy = "Check the address and that the server is running, and try again."
        error = local_error("unavailable", "The server could not be reached, or its reply was lost.", remedy, retryable=True)
    error.__cause__ = cause
    return error
