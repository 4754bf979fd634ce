import base64
import hmac
import json
import time
from collections.abc import Mapping
from typing import Any

from ._error import local_error

TOLERANCE_SECONDS = 300


def verify_webhook(secret: str, headers: Mapping[str, str], body: bytes) -> Any:
    """Checks that a delivery's body, exactly as it arrived, was signed with a webhook's secret
    in the last five minutes, and returns its event. If not, it raises `unauthorized`."""
    header = {name.lower(): value for name, value in headers.items()}
    timestamp = header.get("webhook-timestamp", "")
    try:
        key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
        recent = abs(int(time.time()) - int(timestamp)) <= TOLERANCE_SECONDS
    except ValueError:
        key, recent = b"", False
    signed = f"{header.get('webhook-id', '')}.{timestamp}.".encode() + body
    want = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    if key and recent and any(hmac.compare_digest(want, given) for given in header.get("webhook-signature", "").encode().split()):
        return json.loads(body)
    raise local_error(
        "unauthorized",
        "The delivery was not signed with this secret in the last five minutes.",
        "Pass the body exactly as it arrived, and check the secret and this machine's clock.",
    )
