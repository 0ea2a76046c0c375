"""The JSON and pretty logs of Arm Compute Library's test framework, from release 17.09 on."""

from benchbook.formats.compute_library import json_log, pretty_log
from benchbook.reading import Format

FORMATS = (
    Format("acl-json", json_log.recognises, json_log.read),
    Format("acl-pretty", pretty_log.recognises, pretty_log.read),
)
