"""The examples that `askew init --example` copies: for each, a server and its config."""
