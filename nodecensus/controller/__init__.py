"""The in-cluster controller: the actors, with probes, metrics and logs around them."""
