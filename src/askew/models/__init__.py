"""Adapters that put each kind of model behind the protocols of `askew.models.protocols`."""
