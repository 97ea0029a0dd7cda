"""One module for each command. Imports are late, because Textual alone takes longer than most reports."""
