"""Replies that another tool or a vendor's batch service wrote, as tables."""

from askew.data.importers.files import read_reply_files

__all__ = ["read_reply_files"]
