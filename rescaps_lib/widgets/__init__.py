"""Controls that work both in a live notebook and in a static page, with no kernel or network."""

from rescaps_lib.widgets.controls import Choice, Slider, control
from rescaps_lib.widgets.explorer import explore
from rescaps_lib.widgets.media import credit_html
from rescaps_lib.widgets.recordings import explore_file
from rescaps_lib.widgets.review import review_run
from rescaps_lib.widgets.upload import explore_upload

__all__ = [
    "Choice",
    "Slider",
    "control",
    "credit_html",
    "explore",
    "explore_file",
    "explore_upload",
    "review_run",
]
