"""Writing a site into its folder, without touching anything that is not ours."""

from collections.abc import Iterable
from pathlib import Path

from benchbook.config import SITE_MANIFEST
from benchbook.errors import Error


def write_site(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Write the files that changed, and remove those that only an earlier build had."""
    try:
        _write_site(folder, files)
    except OSError as error:
        raise Error(f"{error.filename or folder}: {error.strerror}; choose another --out") from None


def _write_site(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    manifest = folder / SITE_MANIFEST
    if manifest.exists():
        earlier = set(manifest.read_text(encoding="ascii", errors="replace").split())
    else:
        earlier = set()
        _claim(folder)
    written = []
    with manifest.open("a", encoding="ascii", buffering=1) as journal:
        for address, data in files:
            # Noted first, so that the next build knows the files of one that was interrupted.
            if address not in earlier:
                journal.write(f"{address}\n")
            _write_if_changed(folder / address, data)
            written.append(address)
    for address in earlier.difference(written):
        if (folder / address).resolve().is_relative_to(folder.resolve()):
            (folder / address).unlink(missing_ok=True)
    _write_if_changed(manifest, "".join(f"{address}\n" for address in sorted(written)).encode())


def _claim(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # A fresh gh-pages checkout has these.
    if any(not path.name.startswith(".") and path.name != "CNAME" for path in folder.iterdir()):
        raise Error(f"{folder} has files that benchbook did not write; choose an empty --out")


def _write_if_changed(path: Path, data: bytes) -> None:
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(".partial")
    partial.write_bytes(data)
    partial.replace(path)
