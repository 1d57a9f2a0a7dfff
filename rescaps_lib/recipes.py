"""How each model is trained and decoded, as its paper or its paper's source describes."""

from dataclasses import dataclass, replace
from typing import Literal

from rescaps_lib.decoding import RESCAPSNET_DECODING, Decoding
from rescaps_lib.edges import check_edge_seconds
from rescaps_lib.support.errors import InputError


@dataclass(frozen=True)
class Augmentation:
    """The most that is done to a training window, besides starting it at a random frame."""

    stretch: float = 0.15  # the log of the speed
    band_shift: int = 2
    gain_db: float = 6.0
    tilt_db: float = 6.0
    masked_bands: int = 10  # neighbours that are held at their mean over time
    mixing: float = 0.5  # the share of windows that have another laid over them


@dataclass(frozen=True)
class Recipe:
    """Every setting of a run but the model, the data and the seed. The defaults are ResCapsnet's."""

    front_end: str = "rescapsnet"
    epochs: int = 30
    batch_size: int = 44
    fewest_steps: int = 1  # in an epoch, however small the data set
    balanced: bool = True  # draw a class first, then a clip of it
    loss: Literal["crossentropy", "margin"] = "crossentropy"
    optimizer: Literal["adam", "adadelta"] = "adam"
    learning_rate: float = 0.001
    decay: float = 0.9  # the learning rate's factor,
    decay_every: int = 2  # after each this many epochs
    cosine: bool = False  # instead, lower the rate to nothing along half a cosine, and keep the last epochs
    augmentation: Augmentation | None = None
    patience: int | None = None  # stop after this many epochs without a better one
    members: int = 5  # the scores of this many best epochs are averaged
    tag_threshold: float | None = None  # τ₁; None chooses one for each class on the validation set
    decoding: Decoding | None = RESCAPSNET_DECODING  # None chooses it on the validation set
    edge_seconds: float = 0.0  # above 0, the frame scores go through ``with_edges``
    teacher: str | None = None  # from tags alone, train this model first, and learn the times that it finds

    def __post_init__(self) -> None:
        for name in ("epochs", "batch_size", "fewest_steps", "learning_rate", "decay_every", "members"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)}.")
        check_edge_seconds(self.edge_seconds)


RESCAPSNET = Recipe()
GCCAPS = replace(RESCAPSNET, tag_threshold=0.35, decoding=replace(RESCAPSNET_DECODING, threshold=0.6))
GCRNN = replace(
    RESCAPSNET, decay=1.0, tag_threshold=0.3, decoding=replace(RESCAPSNET_DECODING, threshold=0.3)
)

FRAME_LEVEL = Recipe(epochs=100, balanced=False, decay=1.0, patience=20, members=1, decoding=Decoding())
CAPSNET = replace(
    FRAME_LEVEL,
    front_end="capsnet",
    batch_size=10,
    loss="margin",
    optimizer="adadelta",
    learning_rate=1.0,
    decay=0.9,
    decay_every=1,
)
# One window is the MLP's batch of 256 frames. They are neighbours, so take four windows at a time.
MLP = replace(FRAME_LEVEL, front_end="tut2017", batch_size=4, decoding=Decoding(median_seconds=0.54))
# An epoch of TUT is five such batches. The authors' script allows 500 epochs, with a patience of 125.
CRNN = replace(FRAME_LEVEL, front_end="tut2017", batch_size=128, epochs=200, patience=50)

COMPACT = Recipe(
    epochs=30,
    batch_size=32,
    learning_rate=0.003,
    cosine=True,
    augmentation=Augmentation(),
    members=1,
    decoding=None,
)

TEXTURE = Recipe(
    front_end="tut2017",
    epochs=5,
    batch_size=8,
    fewest_steps=40,
    balanced=False,
    learning_rate=0.003,
    cosine=True,
    members=1,
    tag_threshold=0.5,
    decoding=Decoding(median_seconds=5.0),
)

WHISPER_TEACHER = Recipe(
    front_end="whisper", epochs=8, batch_size=32, learning_rate=0.002, cosine=True, members=1, decoding=None
)
WHISPER = replace(
    WHISPER_TEACHER,
    epochs=12,
    augmentation=Augmentation(stretch=0, band_shift=0, gain_db=0, tilt_db=0, masked_bands=0),
    edge_seconds=0.32,
    teacher="whisper-local",
)

RECIPES = {
    "rescapsnet": RESCAPSNET,
    "gccaps": GCCAPS,
    "gccaps-cram": GCCAPS,
    "gcnn": GCRNN,
    "gcrnn": GCRNN,
    "capsule-transformer": RESCAPSNET,
    "capsnet": CAPSNET,
    "capsnet-early": CAPSNET,
    "capsnet-late": CAPSNET,
    "mlp": MLP,
    "crnn": CRNN,
    "compact": COMPACT,
    "compact-caps": COMPACT,
    "texture": TEXTURE,
    "texture-caps": TEXTURE,
    "whisper": WHISPER,
    "whisper-caps": WHISPER,
    "whisper-local": WHISPER_TEACHER,
}


def for_own_recordings(recipe: Recipe) -> Recipe:
    """Fit a paper's recipe to a folder that may be small, and whose events may be short."""
    return replace(recipe, fewest_steps=max(recipe.fewest_steps, 10), tag_threshold=None, decoding=None)
