"""The vocabulary that every source ends in: frozen, typed records with units in their field names."""
