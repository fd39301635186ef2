"""Compiled loops: arrays in, arrays out. Internal."""
