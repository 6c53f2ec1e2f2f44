"""Live sources: X, Bluesky and Mastodon, each read in a thread of its own and made into a feed."""
