"""Bytes to lines and an outline, one module a format."""
