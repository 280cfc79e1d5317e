"""Budgets on the bytes, pauses and counters of a test, checked by the `gcm` on PATH."""
