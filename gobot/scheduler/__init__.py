"""Who thinks, on which thread, and for how long."""
