"""Dividing whole recordings among training, validation and test."""

import numpy as np
from numpy.typing import NDArray

TRAIN, VALIDATION, TEST = range(3)
SHARES = np.array([0.7, 0.15, 0.15])
_UNPLACED = -1


def stratify(
    tags: NDArray[np.bool_], seconds: NDArray[np.float64], shares: NDArray = SHARES
) -> NDArray[np.intp]:
    """The split of each of two or more recordings, given ``(recordings, classes)`` tags and their lengths.

    Rare classes go first, as in iterative stratification (Sechidis et al. 2011). Nothing is random:
    ties go to the earlier recording. Training and validation are never empty.
    """
    split = np.full(len(tags), _UNPLACED)
    rarest_first = np.argsort(tags.sum(axis=0), kind="stable")
    _place_one_of_each_class(split, tags[:, rarest_first], seconds, shares)
    _fill_shares(split, np.column_stack([tags[:, rarest_first], ~tags.any(axis=1)]), seconds, shares)
    if VALIDATION not in split:  # give it the recording that costs training the fewest classes
        trained = tags[split == TRAIN].sum(axis=0)
        split[np.lexsort([seconds, (tags & (trained == 1)).sum(axis=1)])[0]] = VALIDATION
    return split


def _place_one_of_each_class(
    split: NDArray[np.intp], tags: NDArray[np.bool_], seconds: NDArray, shares: NDArray
) -> None:
    """Every class reaches training, and then validation and test while its recordings last."""
    spare = tags.sum(axis=0)
    for part, share in enumerate(shares):
        covered = np.zeros(tags.shape[1], bool)
        for label, holders in enumerate(tags.T):
            free = np.flatnonzero(holders & (split == _UNPLACED))
            if covered[label] or not len(free):
                continue
            # Avoid a recording that a later split needs for some other class, then aim at the right length.
            wasted = tags[free][:, covered & (spare < len(shares) - part)].sum(axis=1)
            misfit = np.abs(seconds[free] - share * seconds[holders].sum())
            chosen = free[np.lexsort([misfit, wasted])[0]]
            split[chosen] = part
            covered |= tags[chosen]
            spare -= tags[chosen]


def _fill_shares(split: NDArray[np.intp], tags: NDArray[np.bool_], seconds: NDArray, shares: NDArray) -> None:
    """Each other recording goes to the split that is furthest below its share of the class's seconds."""
    for holders in tags.T:
        held = np.array([seconds[holders & (split == part)].sum() for part in range(len(shares))])
        wanted = shares * seconds[holders].sum() - held
        for recording in np.flatnonzero(holders & (split == _UNPLACED)):
            split[recording] = wanted.argmax()
            wanted[split[recording]] -= seconds[recording]
