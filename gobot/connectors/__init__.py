"""Turn a server's events into a position, a clock and a request for a move."""
