"""The reference pages say what the code does."""

import re
from pathlib import Path

import typer

from rescaps_lib import audio
from rescaps_lib.audio.decoder import LONGEST_HOURS, SHORTEST_SECONDS
from rescaps_lib.cli import app
from rescaps_lib.detector import limits
from rescaps_lib.models import MODELS, default_options
from rescaps_lib.support.formats import FORMAT_VERSION

PROJECT = Path(__file__).parents[2]
CLI, API = ((PROJECT / "book" / "reference" / name).read_text("utf-8") for name in ("cli.md", "api.md"))


def section(page, heading):
    return re.search(rf"^#+ {heading}.*?(?=^#+ |\Z)", page, re.MULTILINE | re.DOTALL)[0]


def rows(text):
    """The cells of each table row that starts with code."""
    return [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| `")]


def code(text):
    return re.findall(r"`([^`]+)`", text)


def test_every_command_has_just_its_options_and_their_defaults():
    commands = typer.main.get_command(app).commands
    assert set(re.findall(r"^## `rescaps (\w+)", CLI, re.MULTILINE)) == set(commands)
    for name, command in commands.items():
        stated = {
            option: code(row[1]) for row in rows(section(CLI, f"`rescaps {name}")) for option in code(row[0])
        }
        options = {each.opts[0]: each.default for each in command.params if each.opts[0].startswith("--")}
        assert set(stated) == set(options), name
        for option, default in options.items():
            if default is not None and default is not False and name != "reproduce":  # which cites results
                assert stated[option] == [str(default).replace("\\", "/")], (name, option)


def test_the_audio_formats_and_limits():
    text = section(CLI, "Audio")
    assert {word for word in code(text) if word.startswith(".")} == audio.AUDIO_SUFFIXES
    assert f"{1000 * SHORTEST_SECONDS:g} ms to {LONGEST_HOURS} hours" in text
    assert f"{audio.LOWEST_RATE} to {audio.HIGHEST_RATE:,} Hz" in text


def test_every_environment_variable_of_the_library():
    source = "".join(path.read_text("utf-8") for path in (PROJECT / "rescaps_lib").rglob("*.py"))
    assert set(re.findall(r"RESCAPS_\w+", section(CLI, "Environment"))) == set(
        re.findall(r'"(RESCAPS_\w+)"', source)
    )


def test_every_model_has_just_its_options():
    cells = {code(row[0])[0]: row[2] for row in rows(section(API, "Models")) if len(row) == 3}
    stated = {name: cells[code(cell)[0]] if cell.startswith("as ") else cell for name, cell in cells.items()}
    assert {name: set(code(cell)) for name, cell in stated.items()} == {
        name: set(default_options(name)) for name in MODELS
    }


def test_the_format_version_and_the_limits_of_a_saved_detector():
    assert f"`format_version`, which is {FORMAT_VERSION}." in API
    text = section(API, "Detectors from other people")
    for name, largest in limits.LARGEST_OPTIONS.items():
        assert re.search(rf"`{name}`[^;\d]* {largest:,};", text)
    assert f"Classes | {limits.MOST_CLASSES:,} " in text and f"weights | {limits.MOST_MEMBERS} " in text
