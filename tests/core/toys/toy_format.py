"""A made-up binary format, added as a real one would be: by this one module.

A file holds a clinical table with value labels and dates, a matrix, or both.
"""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd

from prognet.readers.files import open_bytes
from prognet.readers.input_file import Format

SIGNATURE = b"\x00TOY"


def write_toy(path, *, clinical=None, matrix=None):
    """Both are indexed by patient. A categorical column is stored as codes and their labels."""
    arrays = {"patients": (matrix if clinical is None else clinical).index.to_numpy(str)}
    for name, column in () if clinical is None else clinical.items():
        if column.dtype in ("category", object):
            arrays[f"labels:{name}"] = column.astype("category").cat.categories.to_numpy(str)
            column = column.astype("category").cat.codes
        arrays[f"column:{name}"] = column.to_numpy()
    if matrix is not None:
        arrays |= {"genes": matrix.columns.to_numpy(str), "values": matrix.to_numpy(np.float32)}
    content = io.BytesIO()
    np.savez(content, **arrays)
    path.write_bytes(SIGNATURE + content.getvalue())
    return path


def _load(file):
    with open_bytes(file.path) as stream:
        arrays = dict(np.load(io.BytesIO(stream.read()[len(SIGNATURE) :])))
    table = pd.DataFrame(index=pd.Index(arrays["patients"], name="patient"))
    for name in [key.removeprefix("column:") for key in arrays if key.startswith("column:")]:
        cells, labels = arrays[f"column:{name}"], arrays.get(f"labels:{name}")
        table[name] = cells if labels is None else pd.Categorical.from_codes(cells, labels)
    if "values" not in arrays:
        return table
    return SimpleNamespace(obs=table, X=arrays["values"], var_names=arrays["genes"])


FORMAT = Format("toy format", signature=b"^" + SIGNATURE, load=_load)
