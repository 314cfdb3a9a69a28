"""The errors that nodecensus raises on purpose. Any other exception is a bug."""


class NodecensusError(Exception):
    """Base of all our errors. The message names the cause and holds no credential."""


class InputError(NodecensusError, ValueError):
    """A file, selector, quantity or argument is not valid."""


class ClusterError(NodecensusError):
    """The API server can't be reached, or it refused a request."""


class UnknownUsageError(NodecensusError):
    """The answer depends on usage, and Pods or ResourceClaims could not be read."""
