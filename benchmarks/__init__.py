"""Each piece of work beside its baseline. Run ``python -m benchmarks`` on an idle machine."""
