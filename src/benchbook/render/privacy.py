"""Keeping people's e-mail addresses off the site."""

import re
from dataclasses import replace

from benchbook.listings import RunRow

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b")


def masked(text: str) -> str:
    return _ADDRESS.sub("(address hidden)", text) if "@" in text else text


def masked_run(run: RunRow) -> RunRow:
    if "@" not in "".join(run.meta.values()):
        return run
    return replace(run, meta={key: masked(value) for key, value in run.meta.items()})
