"""The distributed joins between queries and shards."""
