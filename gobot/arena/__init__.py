"""Matches between agents and GTP engines, and ratings from them."""
