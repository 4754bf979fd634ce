"""Carries out one command for each line of standard input. See drivers_test.go."""

import asyncio
import inspect
import io
import json
import os
import sys

from bureau import AsyncClient, BureauError, Client, Operation, verify_webhook

connect, token = AsyncClient if sys.argv[1] == "async" else Client, os.environ["BUREAU_TOKEN"]
usual = connect(os.environ["BUREAU_SERVER"], token)


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation


async def done(value):
    return await value if inspect.isawaitable(value) else value


async def each(values):
    if inspect.isasyncgen(values):
        async for value in values:
            yield value
    else:
        for value in values:
            yield value


async def carry_out(c):
    operation, sink, changes = Operation(c["operation"]), io.BytesIO(), []
    client = connect(c["server"], token, retry_for=1) if c["server"] else usual
    match c["method"]:
        case "not_a_number":
            return await done(client.call(operation, {"id": c["id"], c["text"]: float("nan")}))
        case "call":
            return await done(client.call(operation, c["args"], await_approval=c["await_approval"]))
        case "items":
            return [item async for item in each(client.items(operation, c["args"]))]
        case "run":
            return await done(client.run(operation, c["args"]))
        case "upload":
            return await done(client.upload(c["id"], Pipe(c["text"].encode())))
        case "download":
            await done(client.download(c["id"], sink))
        case "stream":
            await done(client.stream(operation, c["args"], sink))
        case "verify":
            return verify_webhook(c["id"], c["args"], c["text"].encode())
        case "follow":
            async for page in each(client.follow(c["id"], [c["text"]])):
                changes += page.data
                if len(changes) >= c["count"]:
                    return changes
    return sink.getvalue().decode()


async def main():
    for line in sys.stdin:
        try:
            print(json.dumps({"data": await carry_out(json.loads(line))}), flush=True)
        except BureauError as error:
            print(json.dumps({"error": error.body, "text": str(error)}), flush=True)


asyncio.run(main())
