"""The long-running process that plays on servers."""
