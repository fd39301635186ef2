"""Trainers for structured prediction: Frank–Wolfe, dual decomposition and likelihood."""
