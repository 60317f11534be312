"""online-go.com."""
