from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from typing import IO, TYPE_CHECKING, Any, Self

import httpx

from ._flows import Answer, Args, ArgsLiteral, Data, Flow, Flows, OnProgress, Operation, Outcome, message_for
from ._wire import SEND_ERRORS, TIMEOUT, Message, Reply, lost

if TYPE_CHECKING:
    from .operations import Info, JobState, changes_list_Data


class AsyncClient:
    """Is `Client` for asyncio, with the same methods."""

    def __init__(
        self, server: str, token: str = "", *, workspace: str = "", retry_for: float = 60, http: httpx.AsyncClient | None = None
    ) -> None:
        self._flows = Flows(server, token, workspace, retry_for)
        self._http = http or httpx.AsyncClient(timeout=TIMEOUT)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def call(self, operation: Operation[Args, Data], args: ArgsLiteral[Args], *, await_approval: bool = False) -> Data:
        return (await self.request(operation, args, await_approval=await_approval)).data

    async def request(self, operation: Operation[Args, Data], args: ArgsLiteral[Args], *, await_approval: bool = False) -> Answer[Data]:
        return await self._drive(self._flows.send(message_for(operation.id, args), await_approval))

    async def items(self, operation: Operation[Args, list[Data]], args: ArgsLiteral[Args]) -> AsyncIterator[Data]:
        cursor = None
        while True:
            items, cursor = await self._drive(self._flows.page(operation.id, args, cursor))
            for item in items:
                yield item
            if not cursor:
                return

    async def follow(self, cursor: str | None = None, kinds: list[str] | None = None) -> AsyncIterator[Answer[list[changes_list_Data]]]:
        while True:
            page = await self._drive(self._flows.changes(cursor, kinds))
            cursor = page.next_cursor
            yield page

    async def run(
        self, operation: Operation[Args, Data], args: ArgsLiteral[Args], *, on_progress: OnProgress = None, await_approval: bool = False
    ) -> Data:
        job: Data = await self._drive(self._flows.run(operation.id, args, on_progress, await_approval))
        return job

    async def wait(self, job_id: str, *, on_progress: OnProgress = None) -> JobState:
        return await self._drive(self._flows.wait(job_id, on_progress))

    async def wait_for_approval(self, approval_id: str) -> Any:
        return await self._drive(self._flows.wait_for_approval(approval_id))

    async def upload(self, name: str, content: IO[bytes]) -> Info:
        stored: Info = (await self._drive(self._flows.upload(name, content))).data
        return stored

    async def download(self, file_id: str, to: IO[bytes]) -> None:
        await self._drive(self._flows.download(file_id, to))

    async def stream(self, operation: Operation[Args, None], args: ArgsLiteral[Args], to: IO[bytes]) -> None:
        await self._drive(self._flows.stream(operation.id, args, to))

    async def _drive(self, flow: Flow[Data]) -> Data:
        outcome: Outcome = None
        while True:
            try:
                step = flow.send(outcome)
            except StopIteration as end:
                result: Data = end.value
                return result
            if isinstance(step, Message):
                outcome = await self._send(step)
            else:
                await asyncio.sleep(step)

    async def _send(self, message: Message) -> Outcome:
        url, headers = self._flows.server + message.path, self._flows.headers | message.headers
        content = chunks_of(message) if message.upload else message.content
        try:
            async with self._http.stream(message.method, url, headers=headers, content=content) as response:
                reply = Reply(message, response)
                async for chunk in response.aiter_bytes():
                    reply.take(chunk)
                return reply
        except SEND_ERRORS as cause:
            return lost(cause)


async def chunks_of(message: Message) -> AsyncIterator[bytes]:
    for chunk in message.chunks():
        yield chunk
