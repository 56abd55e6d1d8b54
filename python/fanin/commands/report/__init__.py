"""A run or a sweep as one HTML page, with no scripts and nothing fetched."""
