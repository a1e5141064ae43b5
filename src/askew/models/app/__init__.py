"""The `app:NAME` model: an HTTP endpoint that the config describes under `[apps.NAME]`."""
