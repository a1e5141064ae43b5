"""The examples that `askew init --example` copies: a config, and a toy application or its data."""
