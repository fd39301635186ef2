"""Checks on the table that comes out of any layout, which ask where it looks misread.

A misread file leaves the same marks in every language: in its `rows`, `players` or `labels`.
"""
