"""A real Ray, which listens on loopback only."""

from contextlib import contextmanager

import pytest
import ray


@contextmanager
def local_ray():
    # Left alone, Ray listens on the network, and its API server asks the cloud's metadata service
    # who the provider is. These patches fail, before Ray starts, if a private name has moved.
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        ray.init("local", include_dashboard=False, logging_level="CRITICAL", log_to_driver=False)
        try:
            yield ray.get_runtime_context().gcs_address
        finally:
            ray.shutdown()
