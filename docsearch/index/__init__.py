"""A narrow back-end protocol, with Tantivy (`embedded`) and OpenSearch (`cluster`) behind it."""
