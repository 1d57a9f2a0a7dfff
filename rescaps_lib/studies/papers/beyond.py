"""From each paper's recipe to ours, one step at a time. Each rung is compared with the one above it."""

from dataclasses import replace
from itertools import pairwise

from rescaps_lib.decoding import Decoding
from rescaps_lib.recipes import Augmentation
from rescaps_lib.studies.grid import TUT_FOLDS, Row, Study, Variant
from rescaps_lib.studies.papers.parallel_tables import ALWAYS_CAR, CRNN, LATE
from rescaps_lib.studies.papers.rescaps_tables import RESCAPSNET, TRIVIAL


def ladder(*rows: Row) -> tuple[Row, ...]:
    return rows[0], *(replace(row, against=above.system) for above, row in pairwise(rows))


PAPERS_RECIPE = {
    "batch_size": 44,
    "learning_rate": 0.001,
    "cosine": False,
    "members": 5,
    "augmentation": None,
}
CHEAP = Variant("compact-caps-paper", "compact-caps", {"pooling": "softmax"}, PAPERS_RECIPE)
LINEAR = Variant("compact-caps-linear", "compact-caps", {}, PAPERS_RECIPE)
CAPSULES = Variant("compact-caps", "compact-caps")
DENSE = Variant("compact", "compact")

ESC10 = Study(
    "Beyond ResCapsnet, from clip labels only",
    "esc10",
    3,
    (
        *TRIVIAL,
        *ladder(
            Row("ResCapsnet", (RESCAPSNET,)),
            Row("+ tuned decoding", (RESCAPSNET,), "tuned"),
            Row("+ a cheap trunk", (CHEAP,)),
            Row("+ linear pooling", (LINEAR,)),
            Row("+ augmentation and cosine (compact-caps)", (CAPSULES,)),
            Row("− capsules (compact)", (DENSE,)),
        ),
    ),
    ("segment_f", "segment_er", "tagging_f", "event_f", "psds1", "psds2"),
    note="No event's time trains a network. Below the first rung, validation's times tune the decoding.",
)

STREET_OPTIONS = {"frames": 1500, "time_pools": (5, 2, 1, 1), "recurrent": False}
STREET_RECIPE = {
    "epochs": 15,
    "batch_size": 6,
    "fewest_steps": 30,
    "balanced": False,
    "augmentation": Augmentation(gain_db=0, tilt_db=0, mixing=0),
    "tag_threshold": 0.5,
    "decoding": Decoding(0.45, median_seconds=2.0),
}
ABSOLUTE = Variant("compact-absolute", "compact", STREET_OPTIONS, STREET_RECIPE)
RELATIVE = replace(ABSOLUTE, key="compact-relative", options=STREET_OPTIONS | {"relative": True})
REFIT = replace(RELATIVE, key="compact-refit", refit=True)
REFIT_CAPSULES = replace(REFIT, key="compact-caps-refit", model="compact-caps")
TEXTURE = Variant("texture", "texture", refit=True)
TEXTURE_CAPSULES = replace(TEXTURE, key="texture-caps", model="texture-caps")
NO_SWELLS = replace(TEXTURE_CAPSULES, key="texture-caps-no-swells", options={"swells": False, "context": 5})

INNER = Study(
    "Choosing a design for each TUT fold, without its test recordings",
    "tut2017",
    2,
    (
        Row("compact", (REFIT,)),
        Row("texture-caps, no swells", (NO_SWELLS,)),
        Row("texture-caps", (TEXTURE_CAPSULES,)),
        Row("texture", (TEXTURE,)),
        Row(
            "texture, augmented",
            (replace(TEXTURE, key="texture-augmented", changes={"augmentation": Augmentation()}),),
        ),
    ),
    tuple(f"fold_{fold}_er" for fold in TUT_FOLDS),
    note="Each run trains on 12 recordings, where the ladder's train on 18.",
    layout="inner folds",
)

TUT = Study(
    "Beyond Parallel CapsNet, on real streets",
    "tut2017",
    3,
    (
        ALWAYS_CAR,
        Row("CRNN", (CRNN,)),
        *ladder(
            Row("Late fusion", (LATE,)),
            Row("+ tuned decoding", (LATE,), "tuned"),
            Row("+ the compact model and its recipe", (ABSOLUTE,)),
            Row("+ background subtraction", (RELATIVE,)),
            Row("+ the validation recordings (compact)", (REFIT,)),
            Row("+ capsules (compact-caps)", (REFIT_CAPSULES,)),
            Row("+ textures for the trunk", (NO_SWELLS,)),
            Row("+ swells (texture-caps)", (TEXTURE_CAPSULES,)),
            Row("− capsules (texture)", (TEXTURE,)),
        ),
    ),
    ("segment_er", "segment_f"),
    note="All folds share a design. It was chosen on their training recordings, which other folds test on.",
)

STUDIES = {"beyond-esc10": ESC10, "beyond-tut": TUT, "beyond-tut-inner": INNER}
