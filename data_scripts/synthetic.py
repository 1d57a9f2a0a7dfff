"""Generate the synthetic soundscapes and prepare their features. Nothing is downloaded."""

from rescaps_lib.datasets.published.prepare import prepare

if __name__ == "__main__":
    prepare("synthetic", description=__doc__)
