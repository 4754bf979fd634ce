"""What both clients do, written once.

A flow yields each `Message` to send and gets its `Reply` or its error back, or it yields the
seconds to sleep. The clients only carry that out, one by blocking and one by awaiting.
"""

from __future__ import annotations

import json
import random
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any, Generic, Never, TypeAlias, TypeVar
from urllib.parse import quote

from ._error import BureauError, local_error
from ._wire import Message, Reply, Sink

if TYPE_CHECKING:
    from .operations import JobState

Args = TypeVar("Args", bound=Mapping[str, object])
Data = TypeVar("Data")
# No function is ever passed. Naming one makes mypy take Args from the operation first, and check a dict literal against that.
ArgsLiteral: TypeAlias = Args | Callable[[Args], Never]
Outcome: TypeAlias = Reply | BureauError | None
Flow: TypeAlias = Generator[Message | float, Outcome, Data]
OnProgress: TypeAlias = "Callable[[JobState], None] | None"

LONG_WAIT = 25  # the wait_seconds of a request that only waits
FIRST_BACKOFF, LONGEST_BACKOFF = 0.05, 5.0


@dataclass(frozen=True)
class Operation(Generic[Args, Data]):
    """An operation's id, such as contacts.create, with the types of its arguments and its data."""

    id: str


@dataclass(frozen=True)
class Answer(Generic[Data]):
    """A successful answer. `replayed` means that an earlier call or attempt with this key made the change."""

    data: Data
    request_id: str
    next_cursor: str | None
    total: int | None
    replayed: bool
    dry_run: bool
    warnings: list[str]


def message_for(operation: str, args: Any, **overrides: object) -> Message:
    try:
        members = {**args, **overrides}
        content = json.dumps(members, allow_nan=False).encode()
    except (TypeError, ValueError) as cause:
        remedy = "Give a dict that holds only text, finite numbers, booleans, lists and dicts. Dates and decimals are text."
        raise local_error("bad_request", f"The arguments cannot be written as JSON: {cause}.", remedy) from cause
    headers = {"Content-Type": "application/json"}
    if not members.get("idempotency_key"):
        headers["Idempotency-Key"] = secrets.token_hex(16)
    return Message("POST", "/v1/operations/" + quote(operation.replace(".", "_"), safe=""), headers, content)


def attempt(message: Message) -> Flow[dict[str, Any]]:
    outcome = yield message
    if isinstance(outcome, Reply):
        return outcome.envelope()
    raise outcome or AssertionError("a message has an outcome")


class Flows:
    """The settings of a client, and the flows that follow from them."""

    def __init__(self, server: str, token: str, workspace: str, retry_for: float) -> None:
        self.server, self.retry_for = server.rstrip("/"), retry_for
        identity = {"Authorization": token and f"Bearer {token.strip()}", "X-Workspace": workspace}
        self.headers = {name: value for name, value in identity.items() if value}

    def retry(self, once: Callable[[], Flow[Data]], progress: Callable[[], int] = lambda: 0) -> Flow[Data]:
        """Goes on until a success, a failure for good, or the deadline, which any progress moves."""
        deadline, backoff = None, FIRST_BACKOFF
        while True:
            before = progress()
            try:
                return (yield from once())
            except BureauError as error:
                if deadline is None or progress() > before:
                    deadline, backoff = time.monotonic() + self.retry_for, FIRST_BACKOFF
                wait = error.body.get("retry_after_seconds") or random.uniform(backoff / 2, backoff)
                if error._final or not error.retryable or time.monotonic() + wait > deadline:
                    error._final = True
                    raise
            yield float(wait)
            backoff = min(2 * backoff, LONGEST_BACKOFF)

    def send(self, message: Message, await_approval: bool = False) -> Flow[Answer[Any]]:
        try:
            body = yield from self.retry(lambda: attempt(message))
        except BureauError as error:
            if not await_approval or error.code != "approval_required":
                raise
            yield from self.wait_for_approval(error.body["approval_id"])
            return (yield from self.send(message))  # its key now gives the result
        flags = body.get("replayed", False), body.get("dry_run", False)
        return Answer(body["data"], body["request_id"], body.get("next_cursor"), body.get("total"), *flags, body.get("warnings", []))

    def page(self, operation: str, args: object, cursor: str | None) -> Flow[tuple[list[Any], str | None]]:
        """Returns a page's items, and the cursor of the next if there is one."""
        page = yield from self.send(message_for(operation, args, cursor=cursor) if cursor else message_for(operation, args))
        caught_up = operation == "changes.list" and not page.data  # a feed always has a cursor
        return page.data, None if caught_up else page.next_cursor

    def changes(self, cursor: str | None, kinds: list[str] | None) -> Flow[Answer[Any]]:
        """Returns the feed's next page that is not empty."""
        while True:
            wait = 0 if cursor == "now" else LONG_WAIT  # a retry would start from a later now
            page = yield from self.send(message_for("changes.list", {"cursor": cursor, "kinds": kinds, "wait_seconds": wait}))
            if page.data:
                return page
            cursor = page.next_cursor

    def run(self, operation: str, args: object, on_progress: OnProgress, await_approval: bool) -> Flow[Any]:
        start = message_for(operation, args, wait_seconds=0)

        def once() -> Flow[Any]:
            job = (yield from self.send(start, await_approval)).data
            return job if job["status"] == "succeeded" else (yield from self.wait(job["id"], on_progress))

        return (yield from self.retry(once))  # sending the key again restarts a job that failed with a retryable code

    def wait(self, job_id: str, on_progress: OnProgress) -> Flow[JobState]:
        while True:
            poll = message_for("jobs.get", {"id": job_id, "wait_seconds": 1 if on_progress else LONG_WAIT})
            try:
                job: JobState = (yield from self.send(poll)).data
            except BureauError as error:
                error.body["job_id"] = job_id  # the job goes on, and can be waited for again
                raise
            if job["error"]:
                raise BureauError({**job["error"], "job_id": job_id})
            if job["status"] == "succeeded":
                return job
            if on_progress:
                on_progress(job)

    def wait_for_approval(self, approval_id: str) -> Flow[Any]:
        while True:
            approval = (yield from self.send(message_for("approvals.get", {"id": approval_id, "wait_seconds": LONG_WAIT}))).data
            if approval["error"]:
                raise BureauError(approval["error"])
            if approval["status"] != "pending":
                return approval["result"]

    def upload(self, name: str, content: IO[bytes]) -> Flow[Answer[Any]]:
        if not content.seekable():  # a retry must read it again
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(content, copy)
                copy.seek(0)
                return (yield from self.upload(name, copy))
        headers = {"Content-Type": "application/octet-stream", "Idempotency-Key": secrets.token_hex(16)}
        message = Message("POST", "/v1/files?name=" + quote(name, safe=""), headers, upload=content, upload_from=content.tell())
        return (yield from self.send(message))

    def download(self, file_id: str, to: IO[bytes]) -> Flow[None]:
        sink, path = Sink(to), f"/v1/files/{quote(file_id, safe='')}/content"

        def once() -> Flow[dict[str, Any]]:
            return attempt(Message("GET", path, {"Range": f"bytes={sink.received}-"} if sink.received else {}, sink=sink))

        yield from self.retry(once, lambda: sink.received)
        if sink.is_damaged():
            raise local_error("internal_error", f"The download of {file_id} was damaged on its way.", "Download it again.", retryable=True)

    def stream(self, operation: str, args: object, to: IO[bytes]) -> Flow[None]:
        message = message_for(operation, args)
        message.sink = sink = Sink(to)

        def once() -> Flow[None]:
            try:
                yield from attempt(message)
            except BureauError as error:
                error._final = sink.received > 0  # the records may have changed, so it cannot resume
                raise

        yield from self.retry(once)
