"""What the daemon keeps: games and players."""
