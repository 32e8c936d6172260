"""A folder of files as a destination."""
