"""A running notebook's way to a recording: from the reader's computer, or from the notebook's own disk.

ipywidgets' ``FileUpload`` sends a file as one message, which JupyterLab drops past 10 MiB and Colab past
1 MB. So Colab's own upload is used there, and elsewhere a file comes in pieces through a hidden text box.
"""

import json
import sys
from base64 import b64decode
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets
from IPython.display import Markdown

from rescaps_lib.audio import AUDIO_SUFFIXES
from rescaps_lib.widgets.pages import asset, is_static
from rescaps_lib.widgets.recordings import explore_file

# A widget runs no script that it is given, but it does run one that an event's handler puts in.
RUN_SCRIPTS = (
    '<template>{}</template><img hidden src="data:," onerror="this.replaceWith('
    'document.createRange().createContextualFragment(this.previousSibling.innerHTML))">'
)


def explore_upload(run: str | Path | None = None) -> Any:
    """Explore an audio file that the reader uploads, or one that is on the notebook's disk already.

    ``run`` is the folder of a detector to use in place of the shipped one.

    Returns
    -------
    ipywidgets.Widget
        The upload button, with the explorer under it.
    """
    if is_static():
        return Markdown("*In a running notebook, a button here takes a recording of your own.*")
    view, scratch = ipywidgets.HTML(), TemporaryDirectory()
    arriving = Path(scratch.name, "arriving")
    on_disk = ipywidgets.Combobox(placeholder="or a file on the notebook's disk", options=_recordings_here())
    open_button = ipywidgets.Button(description="Open")

    def show(path: Path) -> None:
        view.value = f"Listening to {escape(path.name)}…"
        try:
            view.value = RUN_SCRIPTS.format(explore_file(path, run).html())
        except Exception as error:  # what a callback raises goes to a log that nobody reads
            view.value = escape(str(error).replace(str(path), path.name) or repr(error))
        on_disk.options = _recordings_here()

    def show_upload(name: str) -> None:
        with TemporaryDirectory(dir=scratch.name) as folder:
            show(arriving.rename(Path(folder, Path(name).name)))

    def receive_piece(change: Any) -> None:
        if change.new:
            piece = json.loads(change.new)
            view.value = f"Receiving {escape(piece['name'])}…"
            with arriving.open("wb" if piece["first"] else "ab") as file:
                file.write(b64decode(piece["data"]))
            change.owner.value = ""  # asks for the next piece
            if piece["last"]:
                show_upload(piece["name"])

    def ask_colab(_button: object) -> None:
        from google.colab import files

        with dialog:
            for name, content in list(files.upload().items())[-1:]:
                arriving.write_bytes(content)
                show_upload(name)
            dialog.clear_output()

    if "google.colab" in sys.modules:
        chooser, dialog = ipywidgets.Button(description="Upload a recording"), ipywidgets.Output()
        chooser.on_click(ask_colab)
    else:
        chooser = ipywidgets.HTML(RUN_SCRIPTS.format(asset("upload.html")))
        dialog = ipywidgets.Text(layout={"display": "none"}).add_class("rescaps-pieces")
        dialog.observe(receive_piece, "value")
    open_button.on_click(lambda _: show(Path(on_disk.value).expanduser()))
    return ipywidgets.VBox([chooser, dialog, ipywidgets.HBox([on_disk, open_button]), view])


def _recordings_here() -> list[str]:
    return sorted(path.name for path in Path().iterdir() if path.suffix.lower() in AUDIO_SUFFIXES)
