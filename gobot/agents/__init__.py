"""The ways of finding a move, the wrappers that give them manners, and the registry of both."""
