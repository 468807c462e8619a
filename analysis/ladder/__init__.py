"""A ranking change on its way from judged queries to a decision, and how well each rung has predicted."""
