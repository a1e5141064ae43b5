"""Models behind an HTTP API. The vendors' SDKs send the calls, and Askew does the retrying."""
