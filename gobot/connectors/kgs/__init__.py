"""Plays on KGS through its kgsGtp bridge."""
