"""Names for the array types used throughout."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class _AsLists:
    """Lets pydantic read and write an array as nested lists, with null for NaN. No `dtype` infers one."""

    dtype: type | None

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda lists: np.array(lists, dtype=self.dtype),
            serialization=core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist),
        )


FloatArray = Annotated[NDArray[np.floating[Any]], _AsLists(np.float64)]
IntArray = Annotated[NDArray[np.integer[Any]], _AsLists(np.int64)]
NumberArray = Annotated[NDArray[Any], _AsLists(None)]
BoolArray = NDArray[np.bool_]
