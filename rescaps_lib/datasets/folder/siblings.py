"""Which files are evidently cuts or takes of one recording, to judge by their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from rescaps_lib.annotations.folders import Place
from rescaps_lib.annotations.names import name_parts

Words = tuple[str, ...]

# A date is one word, and so is the fold with the source in ESC's 1-100032-A.
WORD = re.compile(r"\d{4}-\d\d-\d\d|^\d-\d{4,}(?=-)|[^\W_]+")
NUMBERED = re.compile(r"([^\W\d]*)(\d+)([a-z]?)")  # tape12b is three words
LONG_NUMBER = re.compile(r"\d{5}")


def siblings(places: Mapping[str, Place], pools: Mapping[str, Sequence[str]]) -> dict[str, Words]:
    """The start that each name shares with its siblings, such as ``("100652",)`` for 100652-3-0-1.wav.

    A name's source is its shortest start that tells the files of its class apart. That start ends in a
    number which varies, or in a word that at most a third of the class has. So rex-1 and rex-2 are siblings
    among other dogs, and dog_01 to dog_40 are not. ``pools`` gives each class's files.
    """
    sources: dict[str, Words] = {}
    for label, names in pools.items():
        words = {name: _words(name, places[name], label) for name in names}
        counts = Counter(each[:end] for each in words.values() for end in range(1, len(each) + 1))
        branches = Counter(start[:-1] for start in counts)
        members, label_words = defaultdict(list), _split_words(label)
        for name, each in words.items():
            for end, word in enumerate(each, 1):
                fewest = 2 if LONG_NUMBER.search(word) else 3
                varies = re.search(r"\d", word) and branches[each[: end - 1]] >= fewest
                if varies or (3 * counts[each[:end]] <= len(names) and word not in label_words):
                    break
            members[each[:end]].append(name)
        for start, group in members.items():
            # dog/7.wav is nothing to rain/7.wav, but 7_a.wav may have given a clip to each class.
            is_cut = any(words[name] != start for name in group)
            sources |= {name: start if is_cut else name_parts(name) for name in group}
    return sources


def _words(name: str, place: Place, label: str) -> Words:
    folders = [folder.casefold() for folder in place.folders if folder != label]
    return (*folders, *(_split_words(name_parts(name)[-1]) or [name]))


def _split_words(text: str) -> list[str]:
    parts = [(NUMBERED.fullmatch(word), word) for word in WORD.findall(text.casefold())]
    return [
        piece for numbered, word in parts for piece in (numbered.groups() if numbered else [word]) if piece
    ]
