"""The two papers' claims, each as comparisons between rows of their tables."""

from dataclasses import replace

from rescaps_lib.studies.papers import parallel_tables as parallel
from rescaps_lib.studies.papers import rescaps_tables as rescaps
from rescaps_lib.studies.verdicts import Claim, beats

BASELINES = ("GCNN", "GCRNN", "GCCaps", "Capsule-transformer")
UNITS = ("64 units", "32 units", "128 units", "256 units")
RATES = ("Rate 0.001", "Rate 0.003")
CURVES = ("ResCapsnet", *BASELINES[:3])
WITH_BIGRU = replace(rescaps.TABLE_5, rows=(*rescaps.TABLE_5.rows, rescaps.ROWS["ResCapsnet"]))
OVERLAPPING = tuple((f"3 iterations, {n}", f"Dense head, {n}") for n in rescaps.AT_ONCE[1:])
LONG, WIDE = ("5×3", "7×3", "7×5"), ("3×5", "3×7", "5×7")


def fused(way: str) -> tuple[str, ...]:
    return f"Early, {way}", f"Late, {way}"


CLAIMS = {
    "ResCapsnet": (
        beats("It detects best", rescaps.TABLE_7, "ResCapsnet", *BASELINES),
        beats("It tags best", rescaps.TABLE_6, "ResCapsnet", *BASELINES),
        beats("CRAM helps detection", rescaps.TABLE_5, "With CRAM", "Without CRAM"),
        beats("CRAM helps tagging", rescaps.TABLE_5, "With CRAM", "Without CRAM", metric="tagging_f"),
        beats("The BiGRU helps", WITH_BIGRU, "ResCapsnet", "With CRAM"),
        beats("64 units detect best", rescaps.FIGURE_7, *UNITS),
        beats("64 units tag best", rescaps.FIGURE_7, *UNITS, metric="tagging_f"),
        beats("A higher rate hurts detection", rescaps.FIGURE_8, *RATES),
        beats("A higher rate hurts tagging", rescaps.FIGURE_8, *RATES, metric="tagging_f"),
        beats("τ₂ = 0.4 is best", rescaps.TABLE_4, *(f"τ₂ = 0.{n}" for n in (4, 1, 2, 3, 5, 6))),
        beats("Its validation accuracy is best", rescaps.FIGURE_6, *CURVES),
        beats("Its validation loss is lowest", rescaps.FIGURE_6, *CURVES, metric="lowest_loss"),
        Claim("Capsules separate overlaps", rescaps.OVERLAP, OVERLAPPING),
    ),
    "Parallel CapsNet": (
        beats("Late fusion beats the CRNN", parallel.TABLE_2, "Late fusion", "CRNN"),
        beats("It beats Vesperini et al.", parallel.TABLE_2, "Late fusion", "Vesperini et al."),
        beats("Late fusion beats early", parallel.TABLE_2, "Late fusion", "Early fusion"),
        beats("Early fusion beats one branch", parallel.TABLE_2, "Early fusion", "Single CapsNet"),
        beats("Kernels long in time win", parallel.TABLE_3, LONG, WIDE),
        beats("Asymmetric kernels win", parallel.TABLE_4, fused("asymmetric"), fused("symmetric")),
        beats("Average pooling helps", parallel.TABLE_5, fused("average"), fused("max")),
    ),
}
