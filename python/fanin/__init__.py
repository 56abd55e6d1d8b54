"""Aggregates, joins and sorts tables from files and arrays, on any number of MPI ranks."""
