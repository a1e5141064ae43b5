"""The error of a remedy that has nothing to work on."""

from askew.core.errors import InputError


class NotApplicableError(InputError):
    """The model or the study gives a remedy nothing to work on. Its message says why."""
