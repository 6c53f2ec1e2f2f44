"""Where the desk's stories, the editors' choices and the delivery log are kept: SQLite or Redis."""
