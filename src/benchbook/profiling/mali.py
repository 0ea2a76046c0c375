"""Measure one process's use of a Mali GPU, from the kernel's DRM usage statistics."""

import re
from contextlib import suppress
from os import PathLike
from pathlib import Path

from benchbook.profiling.instrument import Counter, Instrument, Readings, UnavailableError, warn
from benchbook.units import parse_unit

Clients = dict[str, dict[str, int]]
"""The statistics of each open GPU handle, by client id. Times are in nanoseconds."""

_ENGINES = {"panfrost": ("fragment", "vertex-tiler"), "panthor": ("panthor",)}
_ENABLE_VALUE = {"panfrost": 1, "panthor": 3}
_UNITS = {"engine": "s", "cycles": "cycles", "curfreq": "Hz"}
_MEMORY = ("drm-total-memory", "drm-resident-memory")
_CUMULATIVE = ("drm-engine-", "drm-cycles-")
_LINE = re.compile(r"^(drm-[\w-]+):\s*(\S+) *(\w*)", re.MULTILINE)


class MaliCounter(Instrument):
    """Reads the Panfrost or Panthor driver's statistics for this process, or for process `pid`.

    `root` is where `/proc` and `/sys` are, such as the host's mount in a container.
    """

    def __init__(self, pid: int | None = None, *, root: str | PathLike[str] = "/") -> None:
        self._fdinfo = Path(root, "proc", str(pid or "self"), "fdinfo")
        self._driver = _profiling_driver(Path(root))
        self.counters = [
            Counter(f"drm-{kind}-{engine}", unit=unit)
            for engine in _ENGINES[self._driver]
            for kind, unit in _UNITS.items()
        ] + [Counter(name, unit="B") for name in _MEMORY]

    def start(self) -> None:
        self._before = self._read_clients()

    def stop(self) -> None:
        self._after = self._read_clients()

    def measurements(self) -> Readings:
        if reason := self._invalid_reason():
            warn(f"a Mali sample was left out: {reason}")
            return {}
        readings: dict[str, float] = {}
        for name in (counter.name for counter in self.counters):
            values = [self._value(id, name) for id, now in self._after.items() if name in now]
            if values:
                value = max(values) if name.startswith("drm-curfreq-") else sum(values)
                readings[name] = value / 1e9 if name.startswith("drm-engine-") else value
        return readings

    def _value(self, client: str, name: str) -> int:
        """Return a gauge's last value, or a total's increase since `start` (from 0 if new)."""
        earlier = self._before.get(client, {}).get(name, 0) if name.startswith(_CUMULATIVE) else 0
        return self._after[client][name] - earlier

    def _invalid_reason(self) -> str | None:
        """Return why the last sample cannot be used, or None if it can."""
        if not self._after or self._before.keys() - self._after.keys():
            return "closing a handle drops its statistics; keep the GPU open until profiling stops"
        keys = [(id, name) for id, now in self._after.items() for name in now]
        if not any(name.startswith(_CUMULATIVE) for _, name in keys):
            return f"the driver reports no times or cycles; {_enable_advice(self._driver)}"
        if any(self._value(id, name) < 0 for id, name in keys):
            return "a total went backwards, as on some Panthor kernels; a newer kernel may fix it"
        return None

    def _read_clients(self) -> Clients:
        try:
            handles = list(self._fdinfo.iterdir())
        except OSError as error:
            cause = f"cannot read {self._fdinfo}: {str(error.strerror).lower()}"
            raise UnavailableError(f"{cause}; give a running process of your own") from None
        clients: Clients = {}
        for handle in handles:
            # A descriptor may have closed since the listing, as the listing's own has.
            with suppress(OSError):
                clients |= _parse_client(handle.read_text(errors="replace"), self._driver)
        return clients


def _parse_client(text: str, driver: str) -> Clients:
    """Parse one fdinfo file. The result is keyed by client id, so duplicates count once."""
    lines = {key: (value, unit) for key, value, unit in _LINE.findall(text)}
    if lines.get("drm-driver", ("",))[0] != driver or "drm-client-id" not in lines:
        return {}
    values = {
        key: int(value) * (int(parse_unit(unit).times) if unit.endswith("iB") else 1)
        for key, (value, unit) in lines.items()
        if value.isdecimal()
    }
    return {lines["drm-client-id"][0]: values}


def _profiling_driver(root: Path) -> str:
    """Return the Mali driver's name. Raise if there is none, or if its profiling is off."""
    for driver in _ENGINES:
        for gpu in root.glob(f"sys/bus/platform/drivers/{driver}/*.gpu"):
            # If the switch is unreadable, the first sample shows whether profiling is on.
            with suppress(OSError):
                if (gpu / "profiling").read_text().strip() == "0":
                    raise UnavailableError(f"Mali profiling is off; {_enable_advice(driver)}")
            return driver
    if (root / "dev/mali0").exists():
        cause = "Arm's kbase driver runs this Mali GPU, and has no DRM statistics"
        raise UnavailableError(f"{cause}; ingest Compute Library's --instruments=mali instead")
    raise UnavailableError("there is no Mali GPU here; it needs Linux's panfrost or panthor driver")


def _enable_advice(driver: str) -> str:
    switch = f"/sys/bus/platform/drivers/{driver}/*.gpu/profiling"
    return f"run `echo {_ENABLE_VALUE[driver]} | sudo tee {switch}`"
