"""One line a record, as text or JSON."""

import json
import logging
import re
from datetime import UTC, datetime

from nodecensus.terminal import printable


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        time, level = time.replace("+00:00", "Z"), record.levelname.lower()
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info:
            fields["error"] = repr(record.exc_info[1])
        if self._as_json:
            return json.dumps(
                {"time": time, "level": level, "message": record.getMessage()} | fields
            )
        pairs = (
            f"{key}={_quoted(str(value))}" for key, value in fields.items() if value is not None
        )
        return printable(" ".join((time, level.upper(), record.getMessage(), *pairs)))


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"[-\w./:,]+", text) else json.dumps(text)


def configure_logging(level: str, log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=log_format == "json"))
    # Libraries stay at errors only: their debug output can hold credentials.
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    logging.getLogger("nodecensus").setLevel(level.upper())
