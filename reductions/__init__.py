"""Bounded-degree spanning tree as a learning instance, and back."""
