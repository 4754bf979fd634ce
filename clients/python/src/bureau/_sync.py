from __future__ import annotations

import time
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any, Self

import httpx

from ._flows import Answer, Args, ArgsLiteral, Data, Flow, Flows, OnProgress, Operation, Outcome, message_for
from ._wire import SEND_ERRORS, TIMEOUT, Message, Reply, lost

if TYPE_CHECKING:
    from .operations import Info, JobState, changes_list_Data


class Client:
    """Calls one server with one credential. Every write gets an idempotency key, and is sent again
    for up to `retry_for` seconds while its error is retryable. Every failure is a `BureauError`."""

    def __init__(
        self, server: str, token: str = "", *, workspace: str = "", retry_for: float = 60, http: httpx.Client | None = None
    ) -> None:
        self._flows = Flows(server, token, workspace, retry_for)
        self._http = http or httpx.Client(timeout=TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connections, as leaving a `with` block does."""
        self._http.close()

    def call(self, operation: Operation[Args, Data], args: ArgsLiteral[Args], *, await_approval: bool = False) -> Data:
        """Calls an operation, and returns its data."""
        return self.request(operation, args, await_approval=await_approval).data

    def request(self, operation: Operation[Args, Data], args: ArgsLiteral[Args], *, await_approval: bool = False) -> Answer[Data]:
        """Is `call`, but returns the whole answer, with its request ID and any warnings."""
        return self._drive(self._flows.send(message_for(operation.id, args), await_approval))

    def items(self, operation: Operation[Args, list[Data]], args: ArgsLiteral[Args]) -> Iterator[Data]:
        """Yields every item of a list, fetching each page when it is reached."""
        cursor = None
        while True:
            items, cursor = self._drive(self._flows.page(operation.id, args, cursor))
            yield from items
            if not cursor:
                return

    def follow(self, cursor: str | None = None, kinds: list[str] | None = None) -> Iterator[Answer[list[changes_list_Data]]]:
        """Yields pages of the change feed as they are committed. Store each `next_cursor` with what you have applied."""
        while True:
            page = self._drive(self._flows.changes(cursor, kinds))
            cursor = page.next_cursor
            yield page

    def run(
        self, operation: Operation[Args, Data], args: ArgsLiteral[Args], *, on_progress: OnProgress = None, await_approval: bool = False
    ) -> Data:
        """Starts a tool or other long work, and returns its job once that has succeeded."""
        job: Data = self._drive(self._flows.run(operation.id, args, on_progress, await_approval))
        return job

    def wait(self, job_id: str, *, on_progress: OnProgress = None) -> JobState:
        """Waits for a job to succeed, and raises its error if it does not."""
        return self._drive(self._flows.wait(job_id, on_progress))

    def wait_for_approval(self, approval_id: str) -> Any:
        """Waits for a person's decision. It returns the call's data, or raises why the call was not made."""
        return self._drive(self._flows.wait_for_approval(approval_id))

    def upload(self, name: str, content: IO[bytes]) -> Info:
        """Stores the rest of a file. One that cannot seek is first copied to a temporary file."""
        stored: Info = self._drive(self._flows.upload(name, content)).data
        return stored

    def download(self, file_id: str, to: IO[bytes]) -> None:
        """Writes a stored file's bytes, and checks their SHA-256. If the connection breaks, it goes on from where it stopped."""
        self._drive(self._flows.download(file_id, to))

    def stream(self, operation: Operation[Args, None], args: ArgsLiteral[Args], to: IO[bytes]) -> None:
        """Writes the bytes of an export or a document. One that breaks off raises `unavailable`."""
        self._drive(self._flows.stream(operation.id, args, to))

    def _drive(self, flow: Flow[Data]) -> Data:
        outcome: Outcome = None
        while True:
            try:
                step = flow.send(outcome)
            except StopIteration as end:
                result: Data = end.value
                return result
            if isinstance(step, Message):
                outcome = self._send(step)
            else:
                time.sleep(step)

    def _send(self, message: Message) -> Outcome:
        url, headers = self._flows.server + message.path, self._flows.headers | message.headers
        content = message.chunks() if message.upload else message.content
        try:
            with self._http.stream(message.method, url, headers=headers, content=content) as response:
                reply = Reply(message, response)
                for chunk in response.iter_bytes():
                    reply.take(chunk)
                return reply
        except SEND_ERRORS as cause:
            return lost(cause)
