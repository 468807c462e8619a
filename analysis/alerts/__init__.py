"""Telling the team, by e-mail and webhook, what cannot wait for the weekly review."""
