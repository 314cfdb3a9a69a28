"""The benchmark; docs/how-it-works/performance.md describes its method."""
