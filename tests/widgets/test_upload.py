"""Colab's side of the upload, against a stand-in. Its ``files.upload()`` returns ``{name: content}``."""

import sys
from io import BytesIO
from types import SimpleNamespace

import soundfile

from rescaps_lib.datasets import soundscapes
from rescaps_lib.support.files import STORED
from rescaps_lib.widgets import explore_upload


def test_on_colab_an_upload_is_explored_or_refused_by_name(tab, monkeypatch):
    scene, data = soundscapes("synthetic", "test")[0], BytesIO()
    soundfile.write(data, scene.samples, scene.sample_rate, format="FLAC")
    answers = iter([{"<notes>.wav": b"no sound"}, {"street.flac": data.getvalue()}, {}])
    colab = SimpleNamespace(files=SimpleNamespace(upload=lambda: next(answers)))
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    button, *_, view = explore_upload(STORED / "detectors" / "rescapsnet-synthetic").children

    button.click()
    assert view.value.startswith("&lt;notes&gt;.wav")
    button.click()
    button.click()  # and cancel
    tab.evaluate("(html) => (document.body.innerHTML = html)", view.value)  # as a widget shows it
    tab.locator(".rx-body").wait_for()
    assert tab.inner_text(".rx-file") == "street.flac"
    assert tab.inner_text(".rx-clock") == "0:00.0 / 0:10.0"
