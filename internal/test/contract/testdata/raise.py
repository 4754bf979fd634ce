"""Makes the call on each line of standard input, and prints its error. See clients_test.go."""

import io
import json
import sys

import httpx
from bureau import BureauError, Client, Operation

http = httpx.Client(timeout=120)

for line in sys.stdin:
    call, raised = json.loads(line), {}
    client = Client(call["server"], call["token"], workspace=call["workspace"], retry_for=0, http=http)
    try:
        if call["method"] == "download":
            client.download(call["args"]["id"], io.BytesIO())
        else:
            getattr(client, call["method"])(Operation(call["operation"]), call["args"])
    except BureauError as error:
        raised = error.body
    except Exception as error:
        raised = {"foreign": repr(error)}
    print(json.dumps(raised), flush=True)
