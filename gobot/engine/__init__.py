"""The game of Go and the search of it. Imports no ML library, socket or config file."""
