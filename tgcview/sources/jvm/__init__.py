"""Finds live JVMs and watches them."""
