"""Played games and what is known of players, in SQLite and SGF files."""
