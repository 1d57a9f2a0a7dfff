"""Pictures and sounds as HTML that holds its own data, and so needs no other file."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from io import BytesIO

import numpy as np
import soundfile
import soxr
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rescaps_lib.datasets.mixing.mixer import Placement
from rescaps_lib.datasets.published import esc10
from rescaps_lib.plots.style import styled

DOTS_PER_INCH = 170  # sharp on a dense screen
PIXELS_PER_INCH = 100  # the size on the page
MP3_RATE = 32_000


def data_url(media_type: str, data: BytesIO) -> str:
    """An address that is its own content."""
    return f"data:{media_type};base64,{b64encode(data.getvalue()).decode()}"


@styled()
def figure_html(figure: Figure, alt: str) -> str:
    """A figure as an image. ``alt`` says what it shows to a reader who cannot see it."""
    data = BytesIO()
    figure.savefig(data, format="webp", dpi=DOTS_PER_INCH, pil_kwargs={"quality": 85, "method": 2})
    width, height = np.round(figure.get_size_inches() * PIXELS_PER_INCH).astype(int)
    return (
        f'<img class="rescaps-figure" alt="{escape(alt)}" width="{width}" height="{height}" '
        f'style="max-width:100%;height:auto" src="{data_url("image/webp", data)}">'
    )


def caption_html(caption: str) -> str:
    """A figure's caption. A screen reader has had it already, as the image's text."""
    return f'<p class="rescaps-caption" aria-hidden="true"><i>{escape(caption)}</i></p>'


def credit_html(parts: Iterable[Placement]) -> str:
    """Who recorded each of some sounds, and on what terms. Synthetic sounds have no credit."""
    credits = dict.fromkeys(filter(None, (esc10.credit(part.sound) for part in parts)))
    links = "; ".join(
        f'<a href="{escape(address)}">{escape(title)}</a> by {escape(author)} ({escape(licence)})'
        for title, address, author, licence in credits
    )
    return links and f'<div class="rescaps-credit"><small>From ESC-10, cut and mixed: {links}.</small></div>'


def audio_html(samples: NDArray, sample_rate: int, label: str, *, normalize: bool = True) -> str:
    """A player for mono samples, as MP3: about 5 kB a second."""
    samples = soxr.resample(np.asarray(samples, np.float32), sample_rate, MP3_RATE)
    peak = np.abs(samples).max(initial=1e-6)
    if normalize or peak > 1:
        samples *= 0.8 / peak
    data = BytesIO()
    soundfile.write(data, samples, MP3_RATE, format="MP3", compression_level=0.8)
    return f'<audio controls aria-label="{escape(label)}" src="{data_url("audio/mpeg", data)}"></audio>'
