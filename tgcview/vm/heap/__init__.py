"""Objects, the references between them, and the checker of both."""
