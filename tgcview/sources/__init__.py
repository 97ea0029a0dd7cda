"""Where events come from, and what each source can be asked to do."""
