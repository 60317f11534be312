"""What the connectors and the page share: how the daemon runs them, and one view of what is going on."""
