"""The desk: the page, the API and the report."""
