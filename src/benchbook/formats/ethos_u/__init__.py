"""Serial and simulator logs in which an application printed an Arm Ethos-U NPU's counters."""

from benchbook.formats.ethos_u import log
from benchbook.readers import Format

FORMATS = (Format("ethos-u", log.recognises, log.read),)
