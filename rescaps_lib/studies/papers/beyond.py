"""From each paper's recipe to ours, one step at a time. Each step is compared with the one above it."""

from dataclasses import replace
from itertools import pairwise

from rescaps_lib.decoding import Decoding
from rescaps_lib.recipes import Augmentation
from rescaps_lib.studies.grid import TUT_FOLDS, Row, Study, Variant
from rescaps_lib.studies.papers.parallel_tables import TABLE_2, always_car
from rescaps_lib.studies.papers.rescaps_tables import LATER_SEEDS, trivial


def ladder(*rows: Row) -> tuple[Row, ...]:
    return rows[0], *(replace(row, against=above.system) for above, row in pairwise(rows))


PAPERS_RECIPE = {
    "batch_size": 44,
    "learning_rate": 0.001,
    "cosine": False,
    "members": 5,
    "augmentation": None,
}
LINEAR = Variant("compact-caps-linear", "compact-caps", {}, PAPERS_RECIPE)
CAPSULES = Variant("compact-caps", "compact-caps")
DENSE = Variant("compact", "compact")
ENCODER = Variant("whisper-from-tags", "whisper", changes={"teacher": None, "edge_seconds": 0.0})
STUDENT, STUDENT_CAPSULES = Variant("whisper", "whisper"), Variant("whisper-caps", "whisper-caps")

ESC10 = Study(
    "Beyond ResCapsnet, from clip labels only",
    "esc10",
    3,
    (
        *trivial(DENSE),
        *ladder(
            Row("ResCapsnet", (LATER_SEEDS,)),
            Row("+ tuned decoding", (LATER_SEEDS,), "tuned"),
            Row("+ cheaper convolutions and linear pooling", (LINEAR,)),
            Row("+ augmentation and cosine (compact-caps)", (CAPSULES,)),
            Row("− capsules (compact)", (DENSE,)),
            Row("+ a frozen encoder", (ENCODER,)),
            Row("+ self-training", (STUDENT,), "no edges"),
            Row("+ edge decoding (whisper)", (STUDENT,)),
            Row("+ capsules (whisper-caps)", (STUDENT_CAPSULES,)),
        ),
    ),
    ("segment_f", "segment_er", "tagging_f", "event_f", "psds1", "psds2"),
    note="No true time of an event trains a network. Below ResCapsnet's row, validation's times tune the "
    "decoding. The encoder is the first three layers of openai/whisper-base, which learned from speech.",
)

STREET_OPTIONS = {"frames": 1500, "time_pools": (5, 2, 1, 1), "recurrent": False, "relative": True}
STREET_RECIPE = {
    "epochs": 15,
    "batch_size": 6,
    "fewest_steps": 30,
    "balanced": False,
    "augmentation": Augmentation(gain_db=0, tilt_db=0, mixing=0),
    "tag_threshold": 0.5,
    "decoding": Decoding(0.45, median_seconds=2.0),
}
COMPACT = Variant("compact-refit", "compact", STREET_OPTIONS, STREET_RECIPE, refit=True)
TEXTURE = Variant("texture", "texture", refit=True)
TEXTURE_CAPSULES = replace(TEXTURE, key="texture-caps", model="texture-caps")
AUGMENTED = replace(TEXTURE, key="texture-augmented", changes={"augmentation": Augmentation()})
START = replace(TABLE_2.row("Late fusion"), paper={}, against=None)

INNER = Study(
    "Choosing a design for each TUT fold, without its test recordings",
    "tut2017",
    2,
    (
        Row("compact", (COMPACT,)),
        Row("texture", (TEXTURE,)),
        Row("texture-caps", (TEXTURE_CAPSULES,)),
        Row("texture, augmented", (AUGMENTED,)),
    ),
    tuple(f"fold_{fold}_er" for fold in TUT_FOLDS),
    note="Each run trains on 12 recordings, where those of beyond-tut train on 18.",
    split="inner folds",
)

TUT = Study(
    "Beyond Parallel CapsNet, on real streets",
    "tut2017",
    3,
    (
        always_car(START),
        *ladder(
            START,
            Row("+ tuned decoding", START.variants, "tuned"),
            Row("+ the compact model and its recipe", (COMPACT,)),
            Row("+ textures in place of convolutions (texture)", (TEXTURE,)),
            Row("+ capsules (texture-caps)", (TEXTURE_CAPSULES,)),
        ),
    ),
    ("segment_er", "segment_f"),
    note="The last three rows are development figures: their designs were chosen with all 24 recordings.",
)

STUDIES = {"beyond-esc10": ESC10, "beyond-tut": TUT, "beyond-tut-inner": INNER}
