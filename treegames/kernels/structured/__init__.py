"""Inference and training on the junction trees of `treegames.core.junction`."""
