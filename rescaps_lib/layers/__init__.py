"""The papers' equations as Keras layers, in ``keras.ops``. ``fast`` has quicker forms of a few of them."""

from rescaps_lib.layers import fast, migrations  # noqa: F401 (importing registers their layers with Keras)
from rescaps_lib.layers.blocks import cram_block, gated_block, gated_conv
from rescaps_lib.layers.capsules import EventCapsules, Length, Squash, length, route, routing_steps, squash
from rescaps_lib.layers.gating import Gate, gate
from rescaps_lib.layers.pooling import POOLINGS, AttentionPooling, ClipPooling, weighted_mean
from rescaps_lib.layers.recurrent import bigru
from rescaps_lib.layers.textures import Textures

__all__ = [
    "POOLINGS",
    "AttentionPooling",
    "ClipPooling",
    "EventCapsules",
    "Gate",
    "Length",
    "Squash",
    "Textures",
    "bigru",
    "cram_block",
    "fast",
    "gate",
    "gated_block",
    "gated_conv",
    "length",
    "route",
    "routing_steps",
    "squash",
    "weighted_mean",
]
