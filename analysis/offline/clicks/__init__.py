"""Click models: what clicks say about position and about relevance."""
