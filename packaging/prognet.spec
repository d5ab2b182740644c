"""The PyInstaller recipe. build.py runs it, in an environment where Prognet is installed."""

import re
import sys
import uuid
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

sys.path.insert(0, SPECPATH)

from licences import write_licences
from trimming import UNUSED_MODULES, trim

import prognet
from prognet_resources.catalogue import ICON

WITH_DATA = ("prognet", "prognet_app", "prognet_resources", "qtawesome")
# A result records these, and the last reads its own on import.
WITH_VERSIONS = ("prognet", "numpy", "scipy", "pandas", "numba", "rustpy-xlsxwriter")
# A bundle's cache is named after a hash of the executable, which must therefore differ by build.
BUILD_STAMP = [(f"X build={uuid.uuid4().hex}", None, "OPTION")]

# PyInstaller cannot see the modules that are imported by name.
SOURCES = [path.read_text("utf-8") for path in Path(prognet.__file__).parent.rglob("*.py")]
LATE = sorted({name for source in SOURCES for name in re.findall(r'late_import\("(.+?)"\)', source)})

analysis = Analysis(
    [str(Path(SPECPATH, "start.py"))],
    # The window imports its pages by name, and the core lists its formats, learners, sources and analyses
    # with pkgutil.iter_modules, which in a bundle finds the modules that were collected.
    hiddenimports=[*collect_submodules("prognet_app"), *collect_submodules("prognet", on_error="raise"), *LATE],
    datas=[
        *(file for package in WITH_DATA for file in collect_data_files(package)),
        *(file for name in WITH_VERSIONS for file in copy_metadata(name)),
    ],
    excludes=UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
)
binaries, datas = trim(analysis.binaries, analysis.datas)
# This hook would have matplotlib list the computer's fonts anew at every launch.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_mplconfig"]
write_licences(Path(workpath, "licences"), [*analysis.pure, *binaries])

icon = None
if sys.platform != "linux":
    icon = str(Path(workpath, "icon.png"))  # PyInstaller converts it to the platform's format
    drawing = QImageReader(str(ICON))
    drawing.setScaledSize(QSize(1024, 1024))
    drawing.read().save(icon)

modules = PYZ(analysis.pure)


def executable(name, **options):
    return EXE(modules, scripts, BUILD_STAMP, exclude_binaries=True, name=name, icon=icon, upx=False, **options)


if sys.platform == "darwin":
    # Finder passes a double-clicked project as an event, which the emulation turns into an argument.
    executables = [executable("prognet", console=False, argv_emulation=True)]
elif sys.platform == "win32":
    executables = [executable("prognet"), executable("prognet-window", console=False)]
else:
    executables = [executable("prognet")]
folder = COLLECT(*executables, binaries, datas, name="prognet", upx=False)

if sys.platform == "darwin":
    project_files = {
        "CFBundleTypeName": "Prognet project",
        "CFBundleTypeExtensions": ["prognet"],
        "CFBundleTypeRole": "Editor",
        "LSHandlerRank": "Owner",
    }
    BUNDLE(
        folder,
        name="Prognet.app",
        icon=icon,
        version=prognet.__version__,
        bundle_identifier="prognet",
        info_plist={"CFBundleDocumentTypes": [project_files]},
    )
