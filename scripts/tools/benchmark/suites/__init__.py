"""Each module here is a suite. Its docstring is its title, and `CASES` maps names to `contest.Case`s."""
