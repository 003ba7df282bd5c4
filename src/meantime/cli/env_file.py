"""Variables from a .env file."""

import io
import os
import re
from pathlib import Path

from meantime.core.errors import ConfigError

_MAX_BYTES = 2**20
# Read in capitals only, so a file that has them in lower case would silently set nothing.
_SETTINGS = (
    *("AZURE_OPENAI_", "GEMINI_", "GOOGLE_", "MEANTIME_"),
    *("OPENAI_", "OTEL_", "SSL_CERT_", "TWILIO_"),
)


def load(path: Path, *, required: bool) -> None:
    """A variable that is already set keeps its value. No message quotes the file."""
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    # Some people keep a virtual environment under this name.
    if not required and (path.is_dir() or not path.exists()):
        return
    text = _text(path)
    for entry in parse_stream(io.StringIO(text, newline=None)):
        named = entry.key is None or re.fullmatch(r"[\w.-]+", entry.key, re.ASCII)
        bare = entry.key is not None and entry.value is None
        if entry.error or bare or not named or "\0" in (entry.value or ""):
            source = entry.original.string
            line = entry.original.line + source[: -len(source.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {line}: write NAME=value, and close any quotes.")
        if (entry.value or "").startswith(("\u201c", "\u2018")):
            raise ConfigError(f"{path}: {entry.key} is in curly quotes. Use straight ones.")
    values = dotenv_values(stream=io.StringIO(text, newline=None))
    capitals = {name.upper(): values[name] for name in values if name.upper().startswith(_SETTINGS)}
    for name, value in (capitals | values).items():
        try:
            os.environ.setdefault(name, value or "")
        except UnicodeEncodeError:
            raise ConfigError(f"{path}: {name} needs a UTF-8 locale. Set PYTHONUTF8=1.") from None


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise ConfigError(f"{path} is larger than 1 MiB.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not in UTF-8. Save it with that encoding.") from None
