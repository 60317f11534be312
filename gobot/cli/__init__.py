"""The `gobot` command. Each module loads its heavy imports only when its command runs."""
