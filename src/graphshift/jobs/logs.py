"""Logs as one JSON object a line on standard error, with secrets blanked."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from graphshift.jobs.settings import Settings

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class _JsonLines(logging.Formatter):
    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__()
        self._secrets = sorted(secrets, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        fields = {name: value for name, value in vars(record).items() if name not in _BUILT_IN}
        if record.exc_info:
            fields["cause"] = self.formatException(record.exc_info)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **fields,
            "pid": record.process,
        }
        for name in line.keys() & {"event", "cause"}:  # The fields that quote other programs.
            for secret in self._secrets:
                line[name] = line[name].replace(secret, "***")
        return json.dumps(line, default=str)


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(settings.secrets))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("graphshift", "graphshift_app", "graphshift_worker"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
