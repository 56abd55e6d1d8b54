"""Scaling experiments: a sweep of runs, their answers compared, a table and plots."""
