"""What runs in the peers' processes. Each module imports one peer, so that its start-up is its own."""
