import pytest


@pytest.fixture(scope="session")
def plain_sed_eval():
    """Feed one of sed_eval's scorers as its manual does: a file a call, with every event as it is."""

    def evaluate(metrics, reference, estimate, durations=None):
        by_file = [
            {name: rows.to_dict("records") for name, rows in table.dropna().groupby("filename")}
            for table in (reference, estimate)
        ]
        for name in durations or reference["filename"].unique():
            length = {"evaluated_length_seconds": durations[name]} if durations else {}
            metrics.evaluate(by_file[0].get(name, []), by_file[1].get(name, []), **length)
        return metrics

    return evaluate
