"""Played games, in SQLite and SGF files."""
