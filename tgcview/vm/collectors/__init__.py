"""The phases of a collection, and the five policies built from them."""
