"""Folding, tokens and patterns: pure functions of text."""
