"""The Go Text Protocol, as an engine and as a controller."""
