"""From each paper's recipe to ours, one step at a time."""

from rescaps_lib.recipes import Augmentation
from rescaps_lib.studies.grid import Variant

PAPERS_SCHEDULE = {"epochs": 30, "batch_size": 44, "learning_rate": 0.001, "cosine": False, "members": 5}
UNMIXED = Augmentation(mixing=0.0)

CHEAP = Variant(
    "compact-caps-paper", "compact-caps", {"pooling": "softmax"}, PAPERS_SCHEDULE | {"augmentation": None}
)
LINEAR = Variant("compact-caps-linear", "compact-caps", {}, PAPERS_SCHEDULE | {"augmentation": None})
COSINE = Variant("compact-caps-cosine", "compact-caps", {}, {"augmentation": None})
AUGMENTED = Variant("compact-caps-unmixed", "compact-caps", {}, {"augmentation": UNMIXED})
CAPSULES = Variant("compact-caps", "compact-caps")
DENSE = Variant("compact", "compact")
CAPSULES_LOCAL = Variant("compact-caps-local", "compact-caps", {"recurrent": False})
DENSE_LOCAL = Variant("compact-local", "compact", {"recurrent": False})
ESC10_VARIANTS = (CAPSULES, DENSE, CAPSULES_LOCAL, DENSE_LOCAL, AUGMENTED, COSINE, LINEAR, CHEAP)
