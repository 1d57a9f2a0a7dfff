"""Tables 4 to 9 and Figs. 6 to 8 of the ResCapsnet paper, and two checks of our own on its model."""

from functools import partial
from typing import Any

from rescaps_lib.studies.grid import WEAK_DATA, Row, Study, Variant
from rescaps_lib.studies.papers.parallel_tables import both_decodings

DCASE = "DCASE 2017 Task 4, split not stated"
TAGGING = ("tagging_f", "tagging_precision", "tagging_recall")
SEGMENTS = ("segment_f", "segment_precision", "segment_recall", "segment_er")
BOTH = ("segment_f", "segment_er", "tagging_f")


def plain(model: str) -> Variant:
    """A model as its paper trains it: from clip labels only, whatever else the data set has."""
    return Variant(model, model, labels="weak", overlap=True)


def rescapsnet(key: str, **settings: Any) -> Variant:
    return Variant(f"rescapsnet-{key}", "rescapsnet", labels="weak", **settings)


def study(
    title: str, seeds: int, metrics: tuple[str, ...], *rows: Row, paper_data: str = DCASE, **more: Any
) -> Study:
    return Study(title, "esc10", seeds, rows, metrics, paper_data, other_data=WEAK_DATA, **more)


def figures(metrics: tuple[str, ...], *values: float | None) -> dict[str, float]:
    return {metric: value for metric, value in zip(metrics, values, strict=False) if value is not None}


RESCAPSNET, GCCAPS = plain("rescapsnet"), plain("gccaps")
TRIVIAL = (
    Row("Everything, always", (GCCAPS,), "everything"),
    Row("True tags, stretched", (GCCAPS,), "stretched"),
)

# τ₂: the paper's segment F, ER and tagging F.
THRESHOLD_FIGURES = {
    0.1: (0.359, 2.46, 0.584), 0.2: (0.441, 1.31, 0.586), 0.3: (0.457, 0.80, 0.578),
    0.4: (0.455, 0.80, 0.589), 0.5: (0.408, 0.79, 0.579), 0.6: (0.365, 0.81, 0.574),
}  # fmt: skip
TABLE_4 = study(
    "Table 4: GCCaps at each τ₂",
    3,
    BOTH,
    *TRIVIAL,
    *(
        Row(
            f"τ₂ = {tau}",
            (GCCAPS,),
            f"τ₂ {tau}",
            figures(BOTH, *paper),
            against=None if tau == 0.4 else "τ₂ = 0.4",
        )
        for tau, paper in THRESHOLD_FIGURES.items()
    ),
    note="τ₂ cannot touch tagging. The paper's tagging column moves, so it probably holds different runs.",
)
TABLE_5 = study(
    "Table 5: GCCaps without and with CRAM",
    3,
    BOTH,
    *TRIVIAL,
    *both_decodings(
        Row("Without CRAM", (GCCAPS,), paper=figures(BOTH, 0.463, 0.76, 0.586)),
        Row(
            "With CRAM",
            (plain("gccaps-cram"),),
            paper=figures(BOTH, 0.467, 0.82, 0.594),
            against="Without CRAM",
        ),
    ),
)

# The paper's figures in the order of TAGGING and of SEGMENTS.
COMPARED = {
    "GCNN": ("gcnn", (0.572, 0.590, 0.572), (0.375, 0.466, 0.311)),
    "GCRNN": ("gcrnn", (0.573, 0.536, 0.596), (0.433, 0.579, 0.348)),
    "GCCaps": ("gccaps", (0.586, 0.592, 0.579), (0.463, 0.583, 0.384, 0.76)),
    "Capsule-transformer": ("capsule-transformer", (0.606, 0.629, 0.576), (0.479, 0.687, 0.291)),
    "ResCapsnet": ("rescapsnet", (0.621, 0.574, 0.677), (0.541, 0.484, 0.613, 0.79)),
}
SYSTEMS = both_decodings(
    *(
        Row(
            system,
            (plain(model),),
            paper=figures(TAGGING, *tagging) | figures(SEGMENTS, *segments),
            against=None if model == "gccaps" else "GCCaps",
        )
        for system, (model, tagging, segments) in COMPARED.items()
    )
)
OUR_READING = "The Capsule-transformer is our reading of an abstract."
TABLE_6 = study("Table 6: audio tagging", 3, TAGGING, *TRIVIAL, *SYSTEMS, note=OUR_READING)
TABLE_7 = study("Table 7: sound event detection", 3, SEGMENTS, *TRIVIAL, *SYSTEMS, note=OUR_READING)

# The paper's tagging F and ER. They stand beside ours when the study is run on its data.
CLASS_FIGURES = {
    "Train horn": (0.815, 0.67), "Air horn, truck horn": (0.647, 0.85), "Car alarm": (0.655, 0.72),
    "Reversing beeps": (0.679, 0.80), "Bicycle": (0.494, 1.7), "Skateboard": (0.727, 0.88),
    "Ambulance (siren)": (0.586, 0.94), "Fire engine, fire truck (siren)": (0.673, 0.86),
    "Civil defense siren": (0.879, 0.33), "Police car (siren)": (0.653, 0.85), "Screaming": (0.885, 0.7),
    "Car": (0.663, 0.84), "Car passing by": (0.382, 1.4), "Bus": (0.431, 1.46), "Truck": (0.489, 1.32),
    "Motorcycle": (0.603, 0.88), "Train": (0.792, 0.73),
}  # fmt: skip
by_class = partial(
    study,
    layout="classes",
    paper_by_class={
        name: figures(("tagging_f", "segment_er"), *pair) for name, pair in CLASS_FIGURES.items()
    },
)
FULL_MODEL = next(row for row in SYSTEMS if row.system == "ResCapsnet")
TABLE_8 = by_class("Table 8: ResCapsnet's tagging F by class", 3, ("tagging_f",), FULL_MODEL)
TABLE_9 = by_class("Table 9: ResCapsnet's error rate by class", 3, ("segment_er",), FULL_MODEL)

FIGURE_6 = study(
    "Fig. 6: validation accuracy and loss over the epochs",
    3,
    ("best_accuracy", "last_accuracy", "lowest_loss", "last_loss"),
    *(Row(system, (plain(model),)) for system, (model, *_) in COMPARED.items() if "-" not in model),
    layout="curves",
    note="These figures are of the validation split. The paper draws curves, and prints no numbers.",
)
FULL = figures(BOTH, 0.541, 0.79, 0.621)
FIGURE_7 = study(
    "Fig. 7: units in the BiGRU",
    2,
    BOTH,
    *both_decodings(
        Row("32 units", (rescapsnet("units32", options={"units": 32}),), against="64 units"),
        Row("64 units", (RESCAPSNET,), paper=FULL),
        *(
            Row(f"{n} units", (rescapsnet(f"units{n}", options={"units": n}),), against="64 units")
            for n in (128, 256)
        ),
    ),
)
FIGURE_8 = study(
    "Fig. 8: the learning rate",
    2,
    BOTH,
    *both_decodings(
        Row("Rate 0.001", (RESCAPSNET,), paper=FULL),
        *(
            Row(
                f"Rate {rate}",
                (rescapsnet(f"rate{rate}", changes={"learning_rate": rate}),),
                paper=paper,
                against="Rate 0.001",
            )
            for rate, paper in ((0.002, {}), (0.003, figures(BOTH, 0.509, None, 0.589)))
        ),
    ),
)

HEADS = {
    "Dense head": rescapsnet("dense", options={"head": "dense"}, overlap=True),
    "1 iteration": rescapsnet("iterations1", options={"iterations": 1}, overlap=True),
    "3 iterations": RESCAPSNET,
}
OVERLAP = Study(
    "Do capsules separate overlapping sounds? ResCapsnet by the number of simultaneous events",
    "esc10",
    3,
    tuple(
        Row(
            f"{head}, {n} at once",
            (variant,),
            f"{n} at once",
            against=None if "Dense" in head else f"Dense head, {n} at once",
        )
        for n in (1, 2, 3, 4)
        for head, variant in HEADS.items()
    ),
    BOTH,
    note="Each number of events has 150 soundscapes of its own, mixed from the test split's sounds.",
    other_data=("synthetic",),
)
PRECISION = study(
    "Does reduced precision cost anything? ResCapsnet's convolutions in float32, and in the fastest type",
    6,
    BOTH,
    Row("float32", (rescapsnet("float32", precision="float32"),)),
    Row("Reduced precision", (RESCAPSNET,), against="float32"),
    note="The package's seeds 3 to 5 ran on a CPU. Seeds 0 to 2 ran on an H100, where float32 multiplies in "
    "TF32, and where reduced precision had a fault in the biases' gradients (chapter 14).",
)

STUDIES = {
    "rescaps-table-4": TABLE_4,
    "rescaps-table-5": TABLE_5,
    "rescaps-table-6": TABLE_6,
    "rescaps-table-7": TABLE_7,
    "rescaps-table-8": TABLE_8,
    "rescaps-table-9": TABLE_9,
    "rescaps-figure-6": FIGURE_6,
    "rescaps-figure-7": FIGURE_7,
    "rescaps-figure-8": FIGURE_8,
    "overlap": OVERLAP,
    "precision": PRECISION,
}
