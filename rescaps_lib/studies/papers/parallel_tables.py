"""Tables II to V of the Parallel CapsNet paper, and what a flattering protocol would be worth."""

from dataclasses import replace
from typing import Any

from rescaps_lib.studies.grid import Row, Study, Variant

PAPER_DATA = "TUT Sound Events 2017, split not stated"
METRICS = ("segment_er", "segment_f")
SYMMETRIC, ASYMMETRIC = ((3, 3), (5, 5), (7, 7)), ((3, 3), (5, 3), (7, 3))
BEST_KERNEL = (7, 3)  # the paper's, which stands for the single CapsNet in Table II


def single(time: int, frequency: int) -> Variant:
    key, kernel = f"capsnet-{time}x{frequency}", (time, frequency)
    return Variant(key, "capsnet", {"kernels": (kernel,)}, every_epoch=True, every_fold=kernel == BEST_KERNEL)


def parallel(fusion: str, kernels: tuple[tuple[int, int], ...], first_pool: str) -> Variant:
    key = f"capsnet-{fusion}-{'symmetric' if kernels == SYMMETRIC else 'asymmetric'}-{first_pool}"
    return Variant(
        key, f"capsnet-{fusion}", {"kernels": kernels, "pools": (first_pool, "max", "max")}, every_epoch=True
    )


MLP, CRNN = Variant("mlp", "mlp"), Variant("crnn", "crnn", every_epoch=True, every_fold=True)
EARLY = replace(parallel("early", ASYMMETRIC, "average"), every_fold=True)
LATE = replace(parallel("late", ASYMMETRIC, "average"), every_fold=True)
WEAK_RESCAPSNET = Variant("rescapsnet-weak", "rescapsnet", {"frames": 496}, labels="weak")


def always_car(row: Row) -> Row:
    """The floor. Every run stores its counts, so it borrows another row's."""
    return Row('Always "car"', row.variants, "car")


def both_decodings(*rows: Row) -> tuple[Row, ...]:
    """Each row as its paper decodes it, and then each with decoding tuned on validation."""
    tuned = (
        replace(row, series="tuned", view="tuned", paper={}, against=row.against and f"{row.against}, tuned")
        for row in rows
        if row.variants
    )
    return (*rows, *tuned)


def table(title: str, seeds: int, *rows: Row, paper_data: str = PAPER_DATA) -> Study:
    return Study(title, "tut2017", seeds, (always_car(rows[0]), *both_decodings(*rows)), METRICS, paper_data)


def row(system: str, variant: Variant, paper_er: float, against: str) -> Row:
    return Row(
        system, (variant,), paper={"segment_er": paper_er}, against=None if against == system else against
    )


TABLE_2 = table(
    "Table II: CapsNets against the DCASE 2017 baseline and winner",
    3,
    row("MLP", MLP, 0.9358, "CRNN"),
    row("CRNN", CRNN, 0.7914, "CRNN"),
    Row("Vesperini et al.", (), paper={"segment_er": 0.58}),
    row("Single CapsNet", single(*BEST_KERNEL), 0.5712, "CRNN"),
    row("Early fusion", EARLY, 0.5347, "CRNN"),
    row("Late fusion", LATE, 0.5234, "CRNN"),
    Row("ResCapsnet, weak labels", (WEAK_RESCAPSNET,), against="CRNN"),
    paper_data=f"{PAPER_DATA}; its MLP and CRNN figures are the challenge's, on the evaluation set",
)

KERNEL_ERRORS = {
    (3, 3): 0.7105, (3, 5): 0.7414, (3, 7): 0.8011,
    (5, 3): 0.6343, (5, 5): 0.6765, (5, 7): 0.7052,
    (7, 3): 0.5712, (7, 5): 0.5831, (7, 7): 0.5968,
}  # fmt: skip
TABLE_3 = table(
    "Table III: kernel size (time × frequency) of a single CapsNet",
    2,
    *(row(f"{t}×{f}", single(t, f), error, "7×3") for (t, f), error in KERNEL_ERRORS.items()),
)
TABLE_4 = table(
    "Table IV: symmetric and asymmetric kernels",
    2,
    row("Early, symmetric", parallel("early", SYMMETRIC, "max"), 0.5639, "Early, symmetric"),
    row("Early, asymmetric", parallel("early", ASYMMETRIC, "max"), 0.5498, "Early, symmetric"),
    row("Late, symmetric", parallel("late", SYMMETRIC, "max"), 0.5611, "Late, symmetric"),
    row("Late, asymmetric", parallel("late", ASYMMETRIC, "max"), 0.5321, "Late, symmetric"),
)
TABLE_5 = table(
    "Table V: max or average pooling in the 3×3 branch",
    2,
    row("Early, max", parallel("early", ASYMMETRIC, "max"), 0.5498, "Early, max"),
    row("Early, average", EARLY, 0.5347, "Early, max"),
    row("Late, max", parallel("late", ASYMMETRIC, "max"), 0.5321, "Late, max"),
    row("Late, average", LATE, 0.5234, "Late, max"),
)

FIFTEEN = tuple(
    {j.variant.key: j.variant for s in (TABLE_3, TABLE_4, TABLE_5) for j in s.jobs("paper")}.values()
)
FAIR = "Validation picks the epoch"
TUNED = "Validation picks the decoding too"
PROTOCOL = Study(
    "What choosing on the test fold, or miscounting, is worth, over fifteen CapsNets",
    "tut2017",
    2,
    (
        Row(FAIR, FIFTEEN),
        Row(TUNED, FIFTEEN, "tuned", against=FAIR),
        Row("Test picks the epoch", FIFTEEN, "test epoch", against=FAIR),
        Row("Test picks τ₂", FIFTEEN, "test threshold", against=TUNED),
        Row("Test picks both", FIFTEEN, "test both", against=TUNED),
        Row("Test picks the best of fifteen", FIFTEEN, best=True, against=FAIR),
        Row("Test picks all three", FIFTEEN, "test both", best=True, against=TUNED),
        Row("The wrong formula", FIFTEEN, miscounted=True, against=FAIR),
        Row(
            "The wrong formula, and test picks the epoch",
            FIFTEEN,
            "test epoch",
            miscounted=True,
            against=FAIR,
        ),
        Row(
            "The wrong formula, with validation's decoding", FIFTEEN, "tuned", miscounted=True, against=TUNED
        ),
    ),
    METRICS,
    note="Only the first two rows are results. The others measure a bias, in each fold. The wrong formula "
    "for ER is max(false alarms, misses) / N over a whole fold.",
)

# Training every fold on fold 4's set needs no run of its own: it is the fold 4 run, scored on all folds.
STEPS: dict[str, dict[str, Any]] = {
    "short cut 1": {"view": "test epoch"},
    "short cut 2": {"view": "fair epoch, all folds", "folds": (4,)},
    "short cut 3": {"miscounted": True},
    "short cuts 2 and 3": {"view": "fair epoch, wrong formula, all folds", "folds": (4,)},
    "all three": {"view": "test epoch, wrong formula, all folds", "folds": (4,)},
    "tuned": {"view": "tuned"},
    "tuned, with 3": {"view": "tuned", "miscounted": True},
}


def with_shortcuts(system: str) -> tuple[Row, ...]:
    fair = replace(TABLE_2.row(system), series="fairly scored", against=None)
    return fair, *(
        replace(fair, series=step, paper={}, against=fair.system, **how) for step, how in STEPS.items()
    )


SHORTCUTS = replace(
    TABLE_2,
    title="What three short cuts in public code for this task do to an error rate",
    rows=sum(map(with_shortcuts, ("Single CapsNet", "Late fusion", "Early fusion", "CRNN")), ()),
    note="1: the test fold picks the epoch. 2: every fold uses the network of fold 4, which has met their "
    "test recordings. 3: ER is max(false alarms, misses) / N over a whole fold. Rows with a short cut "
    "measure a bias, and are not results. Nobody knows that the paper's authors took any of them.",
    partial=True,
)

STUDIES = {
    "shortcuts": SHORTCUTS,
    "parallel-table-2": TABLE_2,
    "parallel-table-3": TABLE_3,
    "parallel-table-4": TABLE_4,
    "parallel-table-5": TABLE_5,
    "protocol": PROTOCOL,
}
