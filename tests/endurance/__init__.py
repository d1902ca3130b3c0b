"""Checks too long for every day. `make endurance` runs them and shows their figures."""
