"""Keeping TensorFlow's C++ messages out of a notebook, where they show in red as if something had failed."""

import os
import re
import threading

NATIVE_LINE = re.compile(rb"[IWE]\d{4} \d\d:|[\d-]{10} [\d:.]+: [IWE] |WARNING: All log messages before absl")


def hide_tensorflow_logs() -> None:
    """Some of its lines ignore the log level, so they are taken out of the process's standard error.

    Fatal errors and other libraries' lines pass. ``TF_CPP_MIN_LOG_LEVEL=0`` lets everything pass.
    """
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0":
        return
    (reader, writer), shown = os.pipe(), os.dup(2)
    os.dup2(writer, 2)
    os.close(writer)

    def pass_on() -> None:
        for line in os.fdopen(reader, "rb"):
            if not NATIVE_LINE.match(line):
                os.write(shown, line)

    threading.Thread(target=pass_on, daemon=True).start()
