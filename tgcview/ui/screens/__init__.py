"""The Textual screens that hold the panes."""
