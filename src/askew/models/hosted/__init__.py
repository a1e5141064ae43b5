"""Models behind an HTTP API, on the vendors' SDKs. Retries and outcomes are our own."""
