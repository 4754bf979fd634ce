"""Calls a Bureau server, and retries safely by itself. The operations are in `bureau.operations`."""

from ._async import AsyncClient
from ._error import BureauError
from ._flows import Answer, Operation
from ._sync import Client
from ._webhook import WebhookEvent, verify_webhook

__all__ = ["Answer", "AsyncClient", "BureauError", "Client", "Operation", "WebhookEvent", "verify_webhook"]
