"""Checks results against the data with numpy and networkx alone; it shares no solving code."""

from treegames.analysis.verification.claims import Check, Verification, verify

__all__ = ["Check", "Verification", "verify"]
