"""Game records as training data, and the recipes that learn from them."""
