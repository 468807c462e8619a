"""Log lines, with credentials taken out."""

import logging
import re

# API keys, whatever stands in a key's place in an address, and the tokens of sign-in links.
CREDENTIALS = re.compile(r"tb_[0-9a-f]{16,}|(?<=/api/features/)[^\s'\"]+|(?<=/sign-in/)\d+/[\w-]+")


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return CREDENTIALS.sub("[hidden]", super().format(record))
