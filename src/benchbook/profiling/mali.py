"""A Mali GPU's work for one process, from the kernel's DRM usage statistics."""

import re
from contextlib import suppress
from os import PathLike
from pathlib import Path

from benchbook.profiling.instrument import Counter, Instrument, Readings, UnavailableError, warn
from benchbook.units import parse_unit

Clients = dict[str, dict[str, int]]
"""The figures of each open handle, by its client id. Times are in nanoseconds."""

_ENGINES = {"panfrost": ("fragment", "vertex-tiler"), "panthor": ("panthor",)}
_SWITCHED_ON = {"panfrost": 1, "panthor": 3}
_UNITS = {"engine": "s", "cycles": "cycles", "curfreq": "Hz"}
_MEMORY = ("drm-total-memory", "drm-resident-memory")
_CUMULATIVE = ("drm-engine-", "drm-cycles-")
_LINE = re.compile(r"^(drm-[\w-]+):\s*(\S+) *(\w*)", re.MULTILINE)


class MaliCounter(Instrument):
    """The Panfrost and Panthor drivers' statistics for this process, or for the process `pid`.

    `root` is where `/proc` and `/sys` are, such as the host's mount in a container.
    """

    def __init__(self, pid: int | None = None, *, root: str | PathLike[str] = "/") -> None:
        self._handles = Path(root, "proc", str(pid or "self"), "fdinfo")
        self._driver = _profiling_driver(Path(root))
        self.counters = [
            Counter(f"drm-{kind}-{engine}", unit=unit)
            for engine in _ENGINES[self._driver]
            for kind, unit in _UNITS.items()
        ] + [Counter(name, unit="B") for name in _MEMORY]

    def start(self) -> None:
        self._before = self._clients()

    def stop(self) -> None:
        self._after = self._clients()

    def measurements(self) -> Readings:
        if doubt := self._doubt():
            warn(f"a Mali sample was left out: {doubt}")
            return {}
        readings: dict[str, float] = {}
        for name in (counter.name for counter in self.counters):
            figures = [self._change(id, name) for id, now in self._after.items() if name in now]
            if figures:
                figure = max(figures) if name.startswith("drm-curfreq-") else sum(figures)
                readings[name] = figure / 1e9 if name.startswith("drm-engine-") else figure
        return readings

    def _change(self, client: str, name: str) -> int:
        """A level as it is now, and a total since the start. A new handle starts from 0."""
        earlier = self._before.get(client, {}).get(name, 0) if name.startswith(_CUMULATIVE) else 0
        return self._after[client][name] - earlier

    def _doubt(self) -> str | None:
        if not self._after or self._before.keys() - self._after.keys():
            return "a handle's figures end with it, so keep the GPU open until the profiler stops"
        figures = [(id, name) for id, now in self._after.items() for name in now]
        if not any(name.startswith(_CUMULATIVE) for _, name in figures):
            return f"the driver gives no times or cycles; {_switch_on(self._driver)}"
        if any(self._change(id, name) < 0 for id, name in figures):
            return "a total went backwards, as some Panthor kernels' do; a later kernel may mend it"
        return None

    def _clients(self) -> Clients:
        try:
            handles = list(self._handles.iterdir())
        except OSError as error:
            cause = f"cannot read {self._handles}: {str(error.strerror).lower()}"
            raise UnavailableError(f"{cause}; give a running process of your own") from None
        clients: Clients = {}
        for handle in handles:
            # A descriptor may close meanwhile, as the one that listed the folder has.
            with suppress(OSError):
                clients |= _client(handle.read_text(errors="replace"), self._driver)
        return clients


def _client(text: str, driver: str) -> Clients:
    """Duplicated descriptors repeat an id, and so count once."""
    lines = {key: (value, unit) for key, value, unit in _LINE.findall(text)}
    if lines.get("drm-driver", ("",))[0] != driver or "drm-client-id" not in lines:
        return {}
    figures = {
        key: int(value) * (int(parse_unit(unit).times) if unit.endswith("iB") else 1)
        for key, (value, unit) in lines.items()
        if value.isdecimal()
    }
    return {lines["drm-client-id"][0]: figures}


def _profiling_driver(root: Path) -> str:
    for driver in _ENGINES:
        for gpu in root.glob(f"sys/bus/platform/drivers/{driver}/*.gpu"):
            # Where the switch cannot be read, the first sample tells.
            with suppress(OSError):
                if (gpu / "profiling").read_text().strip() == "0":
                    raise UnavailableError(f"Mali profiling is off; {_switch_on(driver)}")
            return driver
    if (root / "dev/mali0").exists():
        cause = "Arm's kbase driver runs this Mali GPU, and has no DRM statistics"
        raise UnavailableError(f"{cause}; ingest Compute Library's --instruments=mali instead")
    raise UnavailableError("there is no Mali GPU here; it needs Linux's panfrost or panthor driver")


def _switch_on(driver: str) -> str:
    switch = f"/sys/bus/platform/drivers/{driver}/*.gpu/profiling"
    return f"run `echo {_SWITCHED_ON[driver]} | sudo tee {switch}`"
