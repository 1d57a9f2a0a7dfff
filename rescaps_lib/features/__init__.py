"""From samples to log-mels, and from log-mels to a model's windows."""

from rescaps_lib.features.front_end import FRONT_ENDS, FrontEnd, as_front_end, mel_filters

__all__ = ["FRONT_ENDS", "FrontEnd", "as_front_end", "mel_filters"]
