"""The OpenSearch back end. It gets the same tokens, and only narrows: matching and ranking stay with the caller."""
