"""Types that the package's calls take and give. They need no numpy until they are used."""
from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Dict, Iterable, Protocol, Union

if TYPE_CHECKING:
    from numpy.typing import NDArray

Path = Union[str, "os.PathLike[str]"]
Strings = Union[str, Iterable[str]]


class OffersArrow(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        ...


class Batch(Dict[str, "NDArray[Any]"]):
    """A dict of numpy arrays of one length. `batch["pos"]` stacks `pos[0]`, `pos[1]`, ... into N x k."""

    __module__ = "fanin"

    def __missing__(self, name: str) -> NDArray[Any]:
        import numpy as np
        components: list[NDArray[Any]] = []
        while (component := f"{name}[{len(components)}]") in self:
            components.append(self[component])
        if not components:
            raise KeyError(f"there is no column {name!r}; there are {', '.join(map(repr, self))}")
        stack: Any = np.ma.stack if any(map(np.ma.isMaskedArray, components)) else np.stack
        matrix: NDArray[Any] = stack(components, axis=1)
        return matrix
