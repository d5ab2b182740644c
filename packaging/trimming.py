"""What PyInstaller would collect although Prognet never loads it."""

import re
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports

# A path in the bundle, the file that it comes from, and PyInstaller's name for its kind.
Entry = tuple[str, str, str]

UNUSED_MODULES = [
    *("tkinter", "readline", "setuptools", "pkg_resources", "numba.pycc", "PIL._avif", "PIL._webp"),
    *(f"numba.np.ufunc.{name}" for name in ("omppool", "tbbpool")),
    *(f"PySide6.Qt{name}" for name in ("DBus", "Network", "Qml", "Quick", "Test", "UiTools")),
    *(f"pyarrow.{name}" for name in ("flight", "_flight", "_azurefs", "_gcsfs", "_hdfs", "_s3fs")),
]
_UNUSED_FILES = re.compile(
    r"""
    ^PySide6/(Qt/)?translations/
    | /plugins/(egldeviceintegrations|generic|networkinformation|tls|wayland-graphics-integration-client)/
    | /plugins/platforms/(lib)?q(eglfs|linuxfb|minimal|vkkhrdisplay|vnc)
    | /plugins/imageformats/(?!(lib)?q(svg|jpeg))
    | /plugins/.*(virtualkeyboard|gtk3)
    | ^pyarrow/(include|includes|src|tests)/
    | ^pyarrow/(lib)?arrow_(python_)?(flight|azure|gcs|s3)
    | ^pyarrow/libarrow_python\w*\.so(\.\d+\.0\.0)?$  # copies of the one that is linked to
    | ^(sklearn/datasets|matplotlib/mpl-data/sample_data)/
    | \.(pxd|pxi|pyx|pyi|tp|lib)$
    | /direct_url\.json$  # names the folder that the bundle was built from
    | ^lib(stdc\+\+|gcc_s)\.so  # the computer's graphics drivers need its own, which may be newer
    """,
    re.VERBOSE,
)


def trim(binaries: list[Entry], datas: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Without the unused files, the libraries that only they link to, and the links to either."""
    unused = {path for path, _, _ in (*binaries, *datas) if _UNUSED_FILES.search(Path(path).as_posix())}
    unused |= _left_unlinked([entry for entry in binaries if entry[2] != "SYMLINK"], unused)

    def kept(entries: list[Entry]) -> list[Entry]:
        return [
            (path, source, kind)
            for path, source, kind in entries
            if path not in unused and not (kind == "SYMLINK" and source in unused)
        ]

    return kept(binaries), kept(datas)


def _left_unlinked(binaries: list[Entry], unused: set[str]) -> set[str]:
    links = {
        path: {Path(name).name.lower() for name, _ in get_imports(source)} for path, source, _ in binaries
    }
    wanted_before = set().union(*links.values())
    gone = set(unused)
    while True:
        wanted = set().union(*(names for path, names in links.items() if path not in gone))
        orphans = {path for path in links.keys() - gone if Path(path).name.lower() in wanted_before - wanted}
        if not orphans:
            return gone
        gone |= orphans
