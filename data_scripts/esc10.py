"""Download and verify ESC-10 if it is absent, mix its soundscapes, and prepare their features."""

from rescaps_lib.datasets.published.prepare import prepare

if __name__ == "__main__":
    prepare("esc10", description=__doc__)
