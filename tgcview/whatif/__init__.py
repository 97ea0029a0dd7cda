"""Predicts what other GC settings would do to the application behind a log."""
