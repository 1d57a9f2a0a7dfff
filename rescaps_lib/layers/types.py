from typing import Any

Tensor = Any  # of whichever back end Keras runs on
