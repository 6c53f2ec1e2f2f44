"""One module for each family of input formats, and the values that they share."""
