"""Posts, messages, events, settings, errors, and the few helpers that every part uses."""
