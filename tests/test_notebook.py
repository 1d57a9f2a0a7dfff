import base64
import re
from io import BytesIO

import numpy as np
import pytest
import soundfile
from IPython.core.interactiveshell import InteractiveShell

from rescaps_lib import InputError, notebook, plots
from rescaps_lib.datasets import soundscapes
from rescaps_lib.datasets.mixing.mixer import Placement, Soundscape
from rescaps_lib.datasets.published import esc10


def heard(html):
    return soundfile.read(BytesIO(base64.b64decode(re.search('base64,([^"]+)', html)[1])))


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(notebook, "display", lambda output: outputs.append(output.data))
    return outputs


@pytest.mark.parametrize(("normalize", "amplitude"), [(True, 0.8), (False, 0.1)])
def test_listen_keeps_the_pitch_and_the_length(shown, normalize, amplitude):
    tone = 0.1 * np.sin(2 * np.pi * 440 * np.arange(11_000) / 11_000)
    notebook.listen(tone, 11_000, "<A>", normalize=normalize)
    samples, rate = heard(shown[0])
    assert len(samples) == rate
    assert np.abs(np.fft.rfft(samples)).argmax() == 440
    assert samples.std() * np.sqrt(2) == pytest.approx(amplitude, rel=0.1)
    assert "<A>" not in shown[0]


def test_a_caption_is_shown_and_is_the_images_text(shown):
    notebook.show(plots.figure(height=1)[0], 'An "empty" plot')
    assert 'alt="An &quot;empty&quot; plot"' in shown[0]
    assert ">An &quot;empty&quot; plot<" in shown[0]


def test_a_piece_of_a_scene_is_as_loud_as_it_was(shown):
    burst = np.sin(np.arange(16_000, dtype=np.float32))
    scene = Soundscape("", (Placement("beep", burst, 0, 30.0),), 0)
    for start in (0, 5):
        notebook.play(scene, "", start, start + 1)
    loud, quiet = (heard(html)[0].std() for html in shown)
    assert loud / quiet == pytest.approx(
        scene.samples[:16_000].std() / scene.samples[80_000:96_000].std(), rel=0.2
    )
    assert "ESC-10" not in shown[0]


def test_source_sees_through_a_decorator(shown):
    notebook.source(plots.waveform)
    assert "# rescaps_lib.plots.sound\n@styled()\ndef waveform(" in shown[0]


def test_real_sound_is_the_default_and_its_absence_is_said(monkeypatch, capsys):
    def offline():
        raise InputError("Could not download.")

    monkeypatch.delenv("RESCAPS_BOOK_DATA", raising=False)
    monkeypatch.setattr(esc10, "recordings", dict)
    assert notebook.data_name() == "esc10"
    monkeypatch.setattr(esc10, "recordings", offline)
    assert notebook.data_name() == "synthetic"
    assert "synthetic sounds in place of ESC-10's recordings. Could not download." in capsys.readouterr().out
    monkeypatch.setenv("RESCAPS_BOOK_DATA", "esc10")
    assert notebook.data_name() == "esc10"


def test_each_recording_that_is_heard_is_credited(shown, real_data, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(real_data("esc10").parent))
    listed = (real_data("esc10") / "README.txt").read_text("utf-8")
    for scene in soundscapes("esc10", "validation")[:5]:
        notebook.play(scene, "")
        for part in scene.placements:
            title, address, author, licence = esc10.credit(part.sound)
            assert f"{title} ({address}) by {author} [{licence}]" in listed
            number = address.split("/")[-2]
            folder = next(name for name, label in esc10.CLASS_OF_FOLDER.items() if label == part.label)
            assert list((real_data("esc10") / folder).glob(f"4-{number}-*"))
            assert f'href="{address}"' in shown[-1]


def test_a_solution_waits_for_its_button_and_replaces_no_variable(monkeypatch):
    shell, outputs = InteractiveShell(), []
    monkeypatch.delenv("RESCAPS_STATIC", raising=False)
    monkeypatch.setattr(notebook, "get_ipython", lambda: shell)
    monkeypatch.setattr(notebook, "display", lambda *things: outputs.extend(things))
    with plots.style.styled():
        notebook.setup()
    shell.run_cell("x = 20")
    shell.run_cell("# @title Solution\nx += 1\n2 * x").raise_error()
    button, _ = outputs
    button.click()
    assert (outputs[2:], shell.user_ns["x"]) == ([42], 20)
