"""Analysis of files, with no server: event logs and per-user tables."""
