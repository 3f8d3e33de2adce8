"""Real programs that only `make test-all` needs. Each is fetched into the cache when a test first asks for it."""
