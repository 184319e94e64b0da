"""Importing what a caller names as `module:Name` or `folder/file.py:Name`."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def imported(spec: str) -> Any:
    """A module in the working folder is found too. Whatever its code raises passes through."""
    module, _, name = spec.rpartition(":")
    folder = Path(module).parent if module.endswith(".py") else Path()
    if str(folder.absolute()) not in sys.path:
        sys.path.append(str(folder.absolute()))
    return getattr(import_module(Path(module).stem if module.endswith(".py") else module), name)
