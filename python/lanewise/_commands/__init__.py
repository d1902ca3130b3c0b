"""The commands of ``python -m lanewise``."""
