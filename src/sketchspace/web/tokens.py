"""An index's lasting token, and the short-lived secrets that stand in for it."""

import hmac
import logging
import os
import re
import secrets
import stat
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

A_SECOND_OPEN = -1
"""In place of an account: the session by which a second `open` reaches the first."""

_TOKEN_BYTES = 24
_GENERATED = re.compile(f"([0-9a-f]{{{2 * _TOKEN_BYTES}}})?")
_SECONDS_FOR_A_CODE = 120

log = logging.getLogger("sketchspace")


def token_in(folder: Path) -> str:
    """The token in the folder's file `token`, which is made if need be.

    Raises OSError if no file there can be this account's alone: the folder is read-only, its disk
    has no permissions, or the file is somebody else's.
    """
    file = folder / "token"
    if file.exists() and _is_mine(file):
        token = file.read_text(errors="replace").strip()
        if _GENERATED.fullmatch(token) and not (token and _is_private(file)):
            file.unlink()
            log.warning("%s was empty, or open to others, so it has a new token.", file)
        elif not _is_private(file):
            file.chmod(0o600)
    if not os.path.lexists(file):
        with tempfile.NamedTemporaryFile("w", dir=folder, prefix=".token") as draft:
            print(secrets.token_hex(_TOKEN_BYTES), file=draft, flush=True)
            with suppress(FileExistsError):  # Of two servers that start together, the first wins.
                if _is_private(Path(draft.name)):
                    os.link(draft.name, file)
    if not (_is_mine(file) and _is_private(file)):
        raise PermissionError(f"{file} is not this account's alone.")
    return file.read_text(errors="replace").strip()


def _is_mine(file: Path) -> bool:
    status = file.lstat()
    return stat.S_ISREG(status.st_mode) and (
        sys.platform == "win32" or status.st_uid == os.geteuid()
    )


def _is_private(file: Path) -> bool:
    return sys.platform == "win32" or not file.stat().st_mode & 0o077


class Sessions:
    """Sessions and sign-in codes. Each is an empty file, which every worker sees.

    `folder` lasts as long as the server. A file's name is a keyed hash, and so tells nothing.
    """

    def __init__(self, folder: Path, token: str) -> None:
        self._folder, self._key = folder, token.encode(errors="replace")

    def begin(self, account: int | None) -> str:
        """A new session's secret, which holds only when the same `account` gives it."""
        return self._issued(f"session {account}")

    def holds(self, secret: str, account: int | None) -> bool:
        return bool(secret) and self._file(f"session {account}", secret).exists()

    def end(self, secret: str, account: int | None) -> None:
        self._file(f"session {account}", secret).unlink(missing_ok=True)

    def new_code(self) -> str:
        """What signs one browser in, within two minutes. It may show in a process list."""
        return self._issued("code")

    def redeem(self, code: str) -> bool:
        file = self._file("code", code)
        try:
            age = time.time() - file.stat().st_mtime
            file.unlink()  # Only one of two workers succeeds in this.
        except FileNotFoundError:
            return False
        return age < _SECONDS_FOR_A_CODE

    def _issued(self, kind: str) -> str:
        secret = secrets.token_hex(_TOKEN_BYTES)
        self._folder.mkdir(0o700, exist_ok=True)  # The system clears old temporary folders.
        self._file(kind, secret).touch(0o600)
        return secret

    def _file(self, kind: str, secret: str) -> Path:
        message = f"{kind} {secret}".encode(errors="replace")
        return self._folder / hmac.digest(self._key, message, "sha256").hex()
