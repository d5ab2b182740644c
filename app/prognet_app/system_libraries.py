"""Why Qt could not open a window, in terms of what to install."""

import ctypes
import os
import sys

# What Qt's X11 platform links to, and the Debian or Ubuntu package that holds it.
PACKAGES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb.so.1": "libxcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
_WITHOUT_WINDOW = 'An analysis also runs without a window: see "prognet run --help".'


def explain_no_window(qt_message: str) -> str:
    if sys.platform != "linux":
        return f"Prognet cannot open its window: {qt_message}\n{_WITHOUT_WINDOW}"
    if missing := [library for library in PACKAGES if not _loads(library)]:
        fedora = " ".join(f"'{library}()(64bit)'" for library in missing)
        cause = (
            f"this computer lacks {', '.join(missing)}. To install what is missing:\n"
            f"  Debian, Ubuntu: sudo apt install {' '.join(PACKAGES[library] for library in missing)}\n"
            f"  Fedora, RHEL:   sudo dnf install {fedora}"
        )
    elif not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        cause = "there is no display. Start it from a desktop, or connect with ssh -X."
    else:
        cause = f"Qt could not use the display. {qt_message.strip()}"
    return f"Prognet cannot open its window: {cause}\n{_WITHOUT_WINDOW}"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
