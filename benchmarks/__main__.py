"""Time every row beside its baseline, and write the record that the book's performance page shows."""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.pipeline import write_audio
from rescaps_lib.records import code_version
from rescaps_lib.support.files import STORED, write_text

Command = tuple[str, ...]  # Python's arguments


def call(module: str, expression: str) -> Command:
    return "-c", f"from {module} import *; print({expression})"


def networks(expression: str) -> Command:
    return call("benchmarks.networks", expression)


def on_jax(command: Command) -> Command:
    return "-c", f"import os; os.environ['KERAS_BACKEND'] = 'jax'; {command[1]}"


def pipeline(expression: str) -> Command:
    return call("benchmarks.pipeline", expression)


def rescaps(*arguments: str) -> Command:
    return "-c", "from rescaps_lib.cli import main; main()", *arguments


@dataclass(frozen=True)
class Row:
    work: str
    ours: Command
    baseline: Command | None = None
    baseline_name: str = "plain Keras"
    whole_process: bool = False  # otherwise each command prints its own time


PLAIN_STEP = networks("plain_step('rescapsnet')")
LATE_STEPS = networks("our_step('capsnet-late')"), networks("plain_step('capsnet-late')")
STEPS = (
    Row("ResCapsnet training step, batch 44", networks("our_step('rescapsnet')"), PLAIN_STEP),
    Row("capsnet-late training step, batch 10", *LATE_STEPS),
)
GPU_ROWS = (
    *STEPS,
    Row("30 epochs of ResCapsnet over 51,172 clips (30 × one epoch)", networks("our_thirty_epochs()")),
)


def cpu_rows(audio: Path) -> tuple[Row, ...]:
    hour, clips = str(audio / "hour.wav"), str(audio / "clips")
    paper = "--run", str(STORED / "detectors" / "rescapsnet-esc10")
    librosa_loop = pipeline(f"librosa_features({clips!r})"), "a librosa loop"

    def loading_then(members: int) -> tuple[Command, str, bool]:
        return (
            networks(f"plain_detection({hour!r}, {members})"),
            f"librosa.load, then {members} × plain ResCapsnet",
            True,
        )

    return (
        *STEPS,
        Row("ResCapsnet training step in float32", networks("our_step('rescapsnet', 'float32')"), PLAIN_STEP),
        Row("capsnet-late training step on JAX, in float32", on_jax(LATE_STEPS[0]), on_jax(LATE_STEPS[1])),
        Row(
            "ResCapsnet training step, with 51,172 clips loaded",
            networks("our_step('rescapsnet', clips=DCASE_CLIPS)"),
        ),
        *(
            Row(f"{name} training step, batch 32", networks(f"our_step({name!r})"))
            for name in ("compact", "compact-caps")
        ),
        Row("ResCapsnet prediction, batch 44", networks("our_prediction()"), networks("plain_prediction()")),
        Row("rescaps detect, an hour of stereo", rescaps("detect", hour), *loading_then(1)),
        Row(
            "rescaps detect, ten minutes of stereo",
            rescaps("detect", str(audio / "ten-minutes.wav")),
            whole_process=True,
        ),
        Row(
            "rescaps detect, an hour, with ResCapsnet's five epochs",
            rescaps("detect", hour, *paper),
            *loading_then(5),
        ),
        Row(
            "rescaps detect, 5,000 files of 0.1 s",
            rescaps("detect", str(audio / "short")),
            pipeline(f"detection_file_by_file({str(audio / 'short')!r})"),
            "one file at a time",
            whole_process=True,
        ),
        Row("Features of 400 clips", pipeline(f"our_features({clips!r}, False)"), *librosa_loop),
        Row(
            "Features of 400 clips, from the cache", pipeline(f"our_features({clips!r}, True)"), *librosa_loop
        ),
        Row(
            "Segment scores of 1,168 clips at 99 thresholds",
            pipeline("our_sweep(99)"),
            pipeline("sed_eval_sweep(99)"),
            "a sed_eval loop",
        ),
        Row(
            "Segment scores of 1,168 clips at one threshold",
            pipeline("our_sweep(1)"),
            pipeline("sed_eval_sweep(1)"),
            "a sed_eval loop",
        ),
        Row("rescaps --help", rescaps("--help"), ("-c", "import keras"), "importing Keras", True),
    )


@cache
def execute(command: Command) -> tuple[str, float, float]:
    """The last line that a fresh process prints, its seconds, and its peak memory in GB."""
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([sys.executable, *command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{errors.read()}")
        unit = 1 if sys.platform == "darwin" else 1024
        return output.read().strip().rpartition("\n")[2], elapsed, usage.ru_maxrss * unit / 1e9


def evaluate(command: Command) -> tuple[str, float, float | None]:
    """The same in this process, for a GPU: the host's memory is of no interest there."""
    with redirect_stdout(io.StringIO()) as output:
        exec(command[1], {})
    return output.getvalue().strip().rpartition("\n")[2], 0.0, None


def measure(row: Row, run: Callable[[Command], tuple[str, float, float | None]]) -> dict[str, object]:
    result: dict[str, object] = {"work": row.work, "baseline": row.baseline and row.baseline_name}
    for prefix, command in (("baseline_", row.baseline), ("", row.ours)):
        if command:
            printed, elapsed, result[f"{prefix}peak_gb"] = run(command)
            result[f"{prefix}seconds"] = elapsed if row.whole_process else float(printed)
    print(json.dumps(result, ensure_ascii=False), flush=True)
    return result


def main(
    gpu: Annotated[bool, typer.Option("--gpu", help="Time the GPU's rows, not the CPU's.")] = False,
    only: Annotated[str, typer.Option(help="Time only the rows with this text, and write no record.")] = "",
) -> None:
    """Time each row beside its baseline, and write the record."""
    run = evaluate if gpu else execute
    describe = "__import__('json').dumps(describe() | {'precision': fastest_precision()})"
    hardware = json.loads(run(call("rescaps_lib.support.hardware", describe))[0])
    if gpu != bool(hardware["gpu"]):
        sys.exit(
            "Keras finds no GPU." if gpu else "Pass --gpu, or hide the GPU with CUDA_VISIBLE_DEVICES=-1."
        )
    rows: list[dict[str, object]] = []
    record = {"date": str(date.today()), "code_version": code_version(), "hardware": hardware, "rows": rows}
    with tempfile.TemporaryDirectory() as audio:
        if not gpu:
            write_audio(Path(audio))
        for row in GPU_ROWS if gpu else cpu_rows(Path(audio)):
            if only in row.work:
                rows.append(measure(row, run))
            if not only:
                path = STORED / "benchmarks" / ("gpu.json" if gpu else "cpu.json")
                write_text(path, json.dumps(record, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    typer.run(main)
