"""The desk: the page, the API and the report."""

HOST, PORT = "127.0.0.1", 8750
