"""Answers questions: from the index for search, listing and summary; through the file layer for reads."""
