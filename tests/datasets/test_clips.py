from dataclasses import replace

import numpy as np

from rescaps_lib.annotations.events import event_table, timed, to_tags
from rescaps_lib.datasets.base import Split
from rescaps_lib.datasets.clips import in_clips
from tests.toy import toy_dataset


def test_long_recordings_with_times_become_clips_with_their_own_events():
    features = [np.arange(frames, dtype=np.float16)[:, None] for frames in (130, 130, 79)]
    rows = [
        ("long", 8, 12, "dog"),
        ("long", 30, 32, "cat"),
        ("weak", None, None, "dog"),
        ("short", 1, 19, "cat"),
    ]
    durations, strong = np.array([32.5, 32.5, 19.75]), np.array([True, False, True])
    split = Split(("long", "weak", "short"), features, durations, event_table(rows), strong)
    dataset = in_clips(replace(toy_dataset(), train=split, validation=split, test=split), window=20)

    assert dataset.test.features is features
    for clips in (dataset.train, dataset.validation):
        assert clips.durations.tolist() == [10, 10, 10, 2.5, 32.5, 19.75]
        assert clips.strong.tolist() == [True] * 4 + [False, True]
        assert np.array_equal(np.concatenate(clips.features), np.concatenate(features))
        tags = to_tags(clips.labels, clips.filenames, ("dog", "cat"))
        assert tags.tolist() == [[1, 0], [1, 0], [0, 0], [0, 1], [1, 0], [0, 1]]
        assert timed(clips.labels)[["onset", "offset"]].to_numpy().tolist() == [
            [8, 10],
            [0, 2],
            [0, 2],
            [1, 19],
        ]


def test_a_data_set_of_clips_stays_as_it_is():
    dataset = toy_dataset()
    assert in_clips(dataset, window=16).train is dataset.train
