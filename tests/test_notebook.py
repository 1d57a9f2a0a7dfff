import base64
import re
from io import BytesIO

import numpy as np
import pytest
import soundfile

from rescaps_lib import notebook, plots


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(notebook, "display", lambda output: outputs.append(output.data))
    return outputs


@pytest.mark.parametrize(("normalize", "amplitude"), [(True, 0.8), (False, 0.1)])
def test_listen_keeps_the_pitch_and_the_length(shown, normalize, amplitude):
    tone = 0.1 * np.sin(2 * np.pi * 440 * np.arange(11_000) / 11_000)
    notebook.listen(tone, 11_000, "<A>", normalize=normalize)
    samples, rate = soundfile.read(BytesIO(base64.b64decode(re.search('base64,([^"]+)', shown[0])[1])))
    assert len(samples) == rate
    assert np.abs(np.fft.rfft(samples)).argmax() == 440
    assert samples.std() * np.sqrt(2) == pytest.approx(amplitude, rel=0.1)
    assert "<A>" not in shown[0]


def test_show_gives_alt_text(shown):
    notebook.show(plots.figure(height=1)[0], 'An "empty" plot')
    assert 'alt="An &quot;empty&quot; plot"' in shown[0]


def test_source_sees_through_a_decorator(shown):
    notebook.source(plots.waveform)
    assert "# rescaps_lib.plots.sound\n@styled()\ndef waveform(" in shown[0]


def test_the_build_can_switch_the_data_set(monkeypatch):
    monkeypatch.delenv("RESCAPS_BOOK_DATA", raising=False)
    assert notebook.data_name() == "synthetic"
    monkeypatch.setenv("RESCAPS_BOOK_DATA", "esc10")
    assert notebook.data_name() == "esc10"
