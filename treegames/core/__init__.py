"""Data types, errors and the objective that every other layer shares."""
