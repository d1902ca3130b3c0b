"""Tests of the kernel language, as a user writes it."""
