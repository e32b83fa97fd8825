"""The embedded back end: Tantivy in the state folder."""
