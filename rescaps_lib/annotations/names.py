"""Which names mean the same recording."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable
from mimetypes import guess_type

from rescaps_lib.audio import AUDIO_SUFFIXES
from rescaps_lib.support.errors import InputError

LABEL_SUFFIXES = (".txt", ".tsv", ".csv", ".ann", ".tab")
_AUDIO, _LABELS = ("|".join(map(re.escape, suffixes)) for suffixes in (AUDIO_SUFFIXES, LABEL_SUFFIXES))
# Raven saves the table of a.wav as a.Table.1.selections.txt.
_ENDINGS = re.compile(rf"({_AUDIO})?(\.table\.\d+)?(\.selections)?({_LABELS})?$", re.IGNORECASE)


def is_audio_name(text: str) -> bool:
    """Whether some text ends like the name of an audio file."""
    return text.strip().lower().endswith(tuple(AUDIO_SUFFIXES))


def other_media(names: Iterable[str]) -> list[str]:
    """The names of films and rarer sound files, which a search of a folder passes over."""
    others = (name for name in names if not is_audio_name(name))
    return [name for name in others if str(guess_type(name)[0]).startswith(("audio", "video"))]


def some(names: Iterable[object], most: int = 3) -> str:
    """The first few names, for a message."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def match_names(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map each of ``names`` to the one of ``known`` that is the same recording, if there is one.

    Equal names match first. Then file extensions, leading folders and DCASE's ``Y`` prefix are set
    aside, as long as that leaves one candidate on each side. Otherwise the name is refused.

    Examples
    --------
    >>> match_names(["a.txt", "b.txt"], ["audio/street/a.wav"])
    {'a.txt': 'audio/street/a.wav'}
    """
    names, known = list(dict.fromkeys(names)), list(dict.fromkeys(known))
    equal = set(names) & set(known)
    matches = {name: name for name in names if name in equal}
    for name_prefix, known_prefix in (("", ""), ("Y", ""), ("", "Y")):
        if len(matches) == min(len(names), len(known)):
            break
        ours = {name: name_parts(name, name_prefix) for name in names}
        theirs = {name: name_parts(name, known_prefix) for name in known}
        for depth in range(min(max(map(len, side.values())) for side in (ours, theirs)), 0, -1):
            matches |= _match_tails(ours, theirs, depth, matches)
    return matches


def name_parts(name: str, prefix: str = "") -> tuple[str, ...]:
    """A name's folders and stem, as any operating system writes them."""
    *folders, base = re.split(r"[/\\]", unicodedata.normalize("NFKC", name))
    return (*(folder for folder in folders if folder not in ("", ".")), prefix + _ENDINGS.sub("", base))


def _match_tails(
    ours: dict[str, tuple[str, ...]], theirs: dict[str, tuple[str, ...]], depth: int, matches: dict[str, str]
) -> dict[str, str]:
    """The new matches among names whose last ``depth`` parts are equal."""
    groups: dict[tuple[str, ...], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, parts_of in enumerate((ours, theirs)):
        for name, parts in parts_of.items():
            if len(parts) >= depth:
                groups[parts[-depth:]][side].append(name)
    taken, found, moved = set(matches.values()), {}, []
    # Once other names agree on the next folder up, dog/1.wav is not cat/1.wav.
    folders_count = any(
        len(ours[name]) > depth and ours[name][-depth - 1 :] == theirs[partner][-depth - 1 :]
        for name, partner in matches.items()
    )
    for names, known in groups.values():
        free_names = [len(ours[name]) for name in names if name not in matches]
        free_known = [len(theirs[name]) for name in known if name not in taken]
        if not free_names or not free_known:
            continue
        no_more_folders = min(free_names + free_known) == depth
        if len(names) == len(known) == 1 and (no_more_folders or not folders_count):
            found[names[0]] = known[0]
            if depth == 1 and not no_more_folders:
                moved.append(names[0])
        elif no_more_folders:
            raise InputError(
                f"The names are ambiguous: {some(names)} could be {some(known)}. "
                "Write the same folders and extensions on both sides."
            )
    if moved:
        warnings.warn(
            f"{len(moved):,} name(s) were matched although their folders differ, "
            f"such as {moved[0]!r} and {found[moved[0]]!r}.",
            stacklevel=2,
        )
    return found
