"""The four actors (informer, predicate, patcher, discovery), their helpers and their wiring."""
