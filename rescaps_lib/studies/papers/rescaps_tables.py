"""Tables 4 to 9 and Figs. 6 to 8 of the ResCapsnet paper, and two checks of our own on its model."""

from dataclasses import replace
from typing import Any

from rescaps_lib.studies.grid import Row, Study, Variant
from rescaps_lib.studies.papers.parallel_tables import both_decodings

DCASE = "DCASE 2017 Task 4, split not stated"
OTHER_DATA = ("synthetic", "desed", "dcase2017-task4")
TAGGING = ("tagging_f", "tagging_precision", "tagging_recall")
SEGMENTS = ("segment_f", "segment_precision", "segment_recall", "segment_er")
BOTH = ("segment_f", "segment_er", "tagging_f")


def plain(model: str) -> Variant:
    """A model as its paper trains it: from clip labels only, whatever else the data set has."""
    return Variant(model, model, labels="weak")


def rescapsnet(key: str, **settings: Any) -> Variant:
    return Variant(f"rescapsnet-{key}", "rescapsnet", labels="weak", **settings)


def study(title: str, seeds: int, metrics: tuple[str, ...], *rows: Row, **more: Any) -> Study:
    return Study(title, "esc10", seeds, rows, metrics, DCASE, other_data=OTHER_DATA, **more)


def figures(metrics: tuple[str, ...], *values: float | None) -> dict[str, float]:
    return {metric: value for metric, value in zip(metrics, values, strict=False) if value is not None}


def trivial(variant: Variant) -> tuple[Row, Row]:
    """Two systems that learn nothing. Every run stores their counts, so they borrow a variant's."""
    return Row("Everything, always", (variant,), "everything"), Row(
        "True tags, stretched", (variant,), "stretched"
    )


RESCAPSNET, GCCAPS = replace(plain("rescapsnet"), overlap=True), plain("gccaps")
TRIVIAL = trivial(GCCAPS)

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
        Row(f"τ₂ = {tau}", (GCCAPS,), f"τ₂ {tau}", figures(BOTH, *paper), None if tau == 0.4 else "τ₂ = 0.4")
        for tau, paper in THRESHOLD_FIGURES.items()
    ),
    note="τ₂ cannot touch tagging. The paper's tagging column moves, so it probably holds different runs.",
)
NO_CRAM = Row("Without CRAM", (GCCAPS,), paper=figures(BOTH, 0.463, 0.76, 0.586))
CRAM = Row(
    "With CRAM", (plain("gccaps-cram"),), paper=figures(BOTH, 0.467, 0.82, 0.594), against=NO_CRAM.name
)
TABLE_5 = study("Table 5: GCCaps without and with CRAM", 3, BOTH, *TRIVIAL, *both_decodings(NO_CRAM, CRAM))

# The paper's figures in the order of TAGGING and of SEGMENTS.
COMPARED = {
    "GCNN": (plain("gcnn"), (0.572, 0.590, 0.572), (0.375, 0.466, 0.311)),
    "GCRNN": (plain("gcrnn"), (0.573, 0.536, 0.596), (0.433, 0.579, 0.348)),
    "GCCaps": (GCCAPS, (0.586, 0.592, 0.579), (0.463, 0.583, 0.384, 0.76)),
    "Capsule-transformer": (plain("capsule-transformer"), (0.606, 0.629, 0.576), (0.479, 0.687, 0.291)),
    "ResCapsnet": (RESCAPSNET, (0.621, 0.574, 0.677), (0.541, 0.484, 0.613, 0.79)),
}
ROWS = {
    name: Row(name, (variant,), paper=figures(TAGGING, *tagging) | figures(SEGMENTS, *segments))
    for name, (variant, tagging, segments) in COMPARED.items()
}
SYSTEMS = both_decodings(
    *(row if GCCAPS in row.variants else replace(row, against="GCCaps") for row in ROWS.values())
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
BY_CLASS = {name: figures(("tagging_f", "segment_er"), *pair) for name, pair in CLASS_FIGURES.items()}
ALL = replace(ROWS["ResCapsnet"], name="All classes (micro average)")
TABLE_8 = study("Table 8: ResCapsnet's tagging F by class", 3, ("tagging_f",), ALL, paper_by_class=BY_CLASS)
TABLE_9 = study("Table 9: ResCapsnet's error rate by class", 3, ("segment_er",), ALL, paper_by_class=BY_CLASS)

FIGURE_6 = study(
    "Fig. 6: validation accuracy and loss over the epochs",
    3,
    ("best_accuracy", "last_accuracy", "lowest_loss", "last_loss"),
    *(replace(ROWS[name], paper={}) for name in ("GCNN", "GCRNN", "GCCaps", "ResCapsnet")),
    split="validation",
    note="The paper draws curves, and prints no numbers.",
)


def sweep(title: str, first: Row, *others: Row) -> Study:
    """ResCapsnet as published, and with one setting changed."""
    first = replace(first, paper=figures(BOTH, 0.541, 0.79, 0.621))
    return study(
        title, 2, BOTH, *both_decodings(first, *(replace(row, against=first.name) for row in others))
    )


FIGURE_7 = sweep(
    "Fig. 7: units in the BiGRU",
    Row("64 units", (RESCAPSNET,)),
    *(Row(f"{n} units", (rescapsnet(f"units{n}", options={"units": n}),)) for n in (32, 128, 256)),
)
FIGURE_8 = sweep(
    "Fig. 8: the learning rate",
    Row("Rate 0.001", (RESCAPSNET,)),
    *(
        Row(f"Rate {rate}", (rescapsnet(f"rate{rate}", changes={"learning_rate": rate}),), paper=paper)
        for rate, paper in ((0.002, {}), (0.003, figures(BOTH, 0.509, None, 0.589)))
    ),
)

DENSE = rescapsnet("dense", options={"head": "dense"}, overlap=True)
AT_ONCE = [f"{n} at once" for n in (1, 2, 3, 4)]
HEADS = {
    "Dense head": DENSE,
    "1 iteration": rescapsnet("iterations1", options={"iterations": 1}, overlap=True),
    "3 iterations": RESCAPSNET,
}
OVERLAP = Study(
    "Do capsules separate overlapping sounds? ResCapsnet by the number of simultaneous events",
    "esc10",
    3,
    tuple(
        Row(head, (variant,), n, against=None if variant is DENSE else f"Dense head, {n}", series=n, scenes=n)
        for n in AT_ONCE
        for head, variant in HEADS.items()
    ),
    BOTH,
    note="Each number of events has 150 soundscapes of its own, mixed from the test split's sounds.",
    other_data=("synthetic",),
)
# The package has sound runs of seeds 3 to 5 in both precisions, all from one CPU.
LATER_SEEDS = replace(RESCAPSNET, first_seed=3)
PRECISION = study(
    "Does reduced precision cost anything? ResCapsnet's convolutions in float32, and in the fastest type",
    3,
    BOTH,
    Row("float32", (rescapsnet("float32", precision="float32", first_seed=3),)),
    Row("Reduced precision", (LATER_SEEDS,), against="float32"),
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
