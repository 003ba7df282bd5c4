"""One package for each provider, behind the `Model` protocol of `core.protocols.model`."""
