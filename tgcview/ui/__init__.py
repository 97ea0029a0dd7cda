"""The screens, the timer, the keys and the themes."""
