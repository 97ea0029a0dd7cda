"""Where objects lie: pools of addresses, and the spaces built from them."""
