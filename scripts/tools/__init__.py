"""The Python behind the scripts: benchmark, experiment and report."""
