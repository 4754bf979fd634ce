"""Lets WeasyPrint load only what is inside a page, and the files given beside it.

Python runs this before the program, as the module sitecustomize. WeasyPrint loads
everything through urllib, however a page or a style sheet spells the address.
"""

import json
import mimetypes
import pathlib
import urllib.parse
import urllib.request
from typing import Any, Union

ASSETS: dict[str, str] = json.loads(pathlib.Path(__file__).with_name("assets.json").read_text("utf-8"))
mimetypes.knownfiles.clear()  # the sandbox cannot read them, and Python knows the usual types itself
original_open = urllib.request.OpenerDirector.open


def open_offline(opener: urllib.request.OpenerDirector, request: Union[str, urllib.request.Request], *args: Any, **kwargs: Any) -> Any:
    url = request if isinstance(request, str) else request.full_url
    if url.lower().startswith("data:"):
        return original_open(opener, request, *args, **kwargs)
    name = urllib.parse.unquote(urllib.parse.urlsplit(url).path.rpartition("/")[2])
    if name in ASSETS:
        return original_open(opener, urllib.request.Request(pathlib.Path(ASSETS[name]).as_uri()), *args, **kwargs)
    print("refused", " ".join((name or url).split()), flush=True)
    raise OSError("it is not inside the document")


urllib.request.OpenerDirector.open = open_offline  # type: ignore[assignment,method-assign]
print("offline", flush=True)
