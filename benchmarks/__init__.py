"""Timings beside other tools. Run them all with `python -m benchmarks`."""
