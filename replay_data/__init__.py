"""The fictional demo stream. README.md beside it lists the public corpora."""
