"""How long a recording may be, and at what sample rate."""

from pathlib import Path

from rescaps_lib.support.errors import InputError

SHORTEST_SECONDS = 0.05
LONGEST_HOURS = 10
LOWEST_RATE, HIGHEST_RATE = 100, 2_000_000


def check_rate(path: Path, rate: int) -> None:
    """Refuse a sample rate that no recorder has."""
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise InputError(f"{path} is sampled at {rate:,} Hz, outside {LOWEST_RATE} to {HIGHEST_RATE:,} Hz.")


def check_not_long(path: Path, seconds: float) -> None:
    """Refuse a recording that is known to last at least ``seconds``, if that is too long."""
    if seconds > LONGEST_HOURS * 3600 + 1:  # encoders add a little
        raise InputError(f"{path} is longer than the limit of {LONGEST_HOURS} hours. Split it into parts.")


def check_not_short(path: Path, seconds: float) -> None:
    """Refuse a recording that came to ``seconds``, if that is too short."""
    if not seconds:
        raise InputError(f"{path} holds no audio: it is empty, or is cut off before its first sound.")
    if round(seconds, 3) < SHORTEST_SECONDS:
        raise InputError(
            f"{path} lasts {1000 * seconds:.1f} ms, under the limit of {1000 * SHORTEST_SECONDS:g} ms."
        )
