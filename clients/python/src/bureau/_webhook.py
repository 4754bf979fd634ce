import base64
import hmac
import json
import time
from collections.abc import Iterable
from typing import Protocol, TypedDict

from ._error import local_error

TOLERANCE_SECONDS = 300


class Headers(Protocol):
    """A dictionary, or the headers of any web framework."""

    def items(self) -> Iterable[tuple[str, str]]: ...


class WebhookSubject(TypedDict):
    id: str
    request_id: str
    workspace_id: str


class WebhookEvent(TypedDict):
    """Names what changed, and holds none of its data."""

    type: str
    timestamp: str
    data: WebhookSubject


def verify_webhook(secret: str, headers: Headers, body: bytes) -> WebhookEvent:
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
        event: WebhookEvent = json.loads(body)
        return event
    raise local_error(
        "unauthorized",
        "The delivery was not signed with this secret in the last five minutes.",
        "Pass the body exactly as it arrived, and check the secret and this machine's clock.",
    )
