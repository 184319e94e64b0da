"""Fetching files over HTTP, with retries and a size limit."""

import re
from typing import TYPE_CHECKING

from sketchspace.errors import InputError, LimitError

if TYPE_CHECKING:
    from requests import Response, Session

TIMEOUT = (10, 60)
_LONGEST_WAIT = 60


class FetchError(InputError):
    """`status` is the server's answer, or None if it gave none."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


def session() -> "Session":
    """It waits and tries again when a server is busy, for as long as `Retry-After` asks."""
    from requests import Session
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    class Lenient(Retry):
        def parse_retry_after(self, retry_after: str) -> float:
            """Servers also write fractions. What cannot be read leaves the usual pause."""
            if re.fullmatch(r"\s*\d*\.?\d+\s*", retry_after):
                return min(float(retry_after), _LONGEST_WAIT)
            try:
                return super().parse_retry_after(retry_after)
            except InvalidHeader:
                return 0

    policy = Lenient(
        total=4,
        connect=1,
        backoff_factor=0.5,
        status_forcelist=(429, 500, 502, 503, 504),
        raise_on_status=False,
        retry_after_max=_LONGEST_WAIT,
    )
    client = Session()
    client.headers["user-agent"] = "sketchspace"
    for scheme in ("http://", "https://"):
        client.mount(scheme, HTTPAdapter(max_retries=policy))
    return client


def download(
    client: "Session", url: str, most_bytes: int, headers: dict[str, str] | None = None
) -> tuple["Response", bytes]:
    """The answer and its body. An error's message is a reason, without the address."""
    too_large = LimitError(f"it is over the limit of {most_bytes >> 20} MB")
    try:
        with client.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            if not response.ok:
                raise FetchError(
                    f"the server answered {response.status_code}", response.status_code
                )
            if int(response.headers.get("content-length", 0)) > most_bytes:
                raise too_large
            body = bytearray()
            for chunk in response.iter_content(2**16):
                body += chunk
                if len(body) > most_bytes:
                    raise too_large
            return response, bytes(body)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise FetchError(f"it could not be fetched ({type(error).__name__})") from None
