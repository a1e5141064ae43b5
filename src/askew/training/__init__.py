"""Audit a model while it trains, and run the dose experiment. It needs the [local] extra."""

from askew.training.callback import AuditCallback
from askew.training.dosing import dose

__all__ = ["AuditCallback", "dose"]
