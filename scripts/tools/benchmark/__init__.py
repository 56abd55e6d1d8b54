"""Times fanin beside its peers."""
