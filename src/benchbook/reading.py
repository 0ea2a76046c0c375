"""The former name of `benchbook.readers`, kept for the plug-ins that import it or its modules."""

import json
import sys
from functools import partial
from importlib import import_module

from benchbook.readers import *  # noqa: F403
from benchbook.readers.decoding import drained  # noqa: F401

_UNCHANGED = (
    "decoding",
    "documents",
    "file",
    "names",
    "numbers",
    "problems",
    "prose",
    "tables",
    "values",
    "screening",
)
_MODULES = {name: name for name in _UNCHANGED} | {"addresses": "screening", "markup": "documents"}

for _old, _new in _MODULES.items():
    _module = sys.modules[f"{__name__}.{_old}"] = import_module(f"benchbook.readers.{_new}")
    globals().setdefault(_old, _module)


sorted_json = partial(json.dumps, sort_keys=True)
sys.modules[f"{__name__}.sorted_json"] = sys.modules[__name__]
