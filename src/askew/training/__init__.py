"""Audit a model while it trains, or run the dose experiment. Both need the [local] extra."""

from askew.training.callback import AuditCallback
from askew.training.dosing import dose

__all__ = ["AuditCallback", "dose"]
