"""Check the copy of DCASE 2017 Task 4 that you bring, and prepare features. Nothing is downloaded."""

from rescaps_lib.datasets.published.prepare import prepare

if __name__ == "__main__":
    prepare("dcase2017-task4", description=__doc__)
