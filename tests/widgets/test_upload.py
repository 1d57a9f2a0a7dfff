from datetime import UTC, datetime
from io import BytesIO

import soundfile

from rescaps_lib.datasets import soundscapes
from rescaps_lib.support.files import STORED
from rescaps_lib.widgets import explore_upload


def upload(box, name, content):
    details = {"name": name, "type": "", "size": len(content), "last_modified": datetime.now(UTC)}
    box.children[0].value = ({**details, "content": memoryview(content)},)
    return box.children[1]


def test_an_upload_is_explored_or_refused_by_name():
    box = explore_upload(STORED / "detectors" / "rescapsnet-synthetic")
    assert upload(box, "<notes>.wav", b"no sound").value.startswith("&lt;notes&gt;.wav")

    scene, data = soundscapes("synthetic", "test")[0], BytesIO()
    soundfile.write(data, scene.samples, scene.sample_rate, format="FLAC")
    knobs, sound, *_ = upload(box, "street.flac", data.getvalue()).children[1].children
    assert knobs.children[0].options == ("0:00 to 0:10",)
    assert "<audio" in sound.value
