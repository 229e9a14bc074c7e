"""Arrays that each thread uses again and again.

Fresh pages from the system cost about as much as a kernel's pass over them, and Dask's workers hand each large array
back as soon as it is freed.
"""

import math
import threading

import numpy as np
from numpy.typing import NDArray

from bayescout.runtime.lanes import WIDTH, workspace

MOST_KEPT = 2**20  # numbers under one name

_kept = threading.local()


def borrowed(name: str, *shape: int) -> NDArray[np.float64]:
    """An aligned array with any content. It is this thread's until it next borrows one of the same name."""
    size = math.prod(shape)
    numbers: NDArray[np.float64] | None = getattr(_kept, name, None)
    if numbers is None or len(numbers) < size:
        numbers = workspace(math.ceil(size / WIDTH)).ravel()
        if size <= MOST_KEPT:
            setattr(_kept, name, numbers)
    return numbers[:size].reshape(shape)
