"""Download the parts of DESED that are on Zenodo, check the YouTube clips you bring, and prepare features."""

from rescaps_lib.datasets.published import desed
from rescaps_lib.datasets.published.prepare import prepare

if __name__ == "__main__":
    prepare(desed.NAME, desed.PARTS, description=__doc__)
