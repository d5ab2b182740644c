"""Run R on arrays from Python."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np


def run_r(script, **arrays):
    """What `script` prints. Each keyword becomes an R variable: a numeric vector or matrix."""
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for name, given in arrays.items():
            array = np.asarray(given, dtype=np.float64)
            array.T.tofile(Path(folder, f"{name}.bin"))
            lines.append(f'{name} <- readBin("{name}.bin", "double", {array.size})')
            if array.ndim > 1:
                lines.append(f"dim({name}) <- c({', '.join(map(str, array.shape))})")
        Path(folder, "script.R").write_text("\n".join([*lines, script]))
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = ["Rscript", "--vanilla", "script.R"]
        return subprocess.run(
            command, cwd=folder, env=one_thread, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
