"""Download and verify TUT Sound Events 2017 (for non-commercial research only), and prepare features."""

from rescaps_lib.datasets.published import tut2017
from rescaps_lib.datasets.published.prepare import prepare

if __name__ == "__main__":
    prepare(tut2017.NAME, tut2017.DEVELOPMENT + tut2017.EVALUATION, description=__doc__)
