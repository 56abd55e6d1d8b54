"""A metrics file as one HTML page, with no scripts and nothing fetched."""
