"""Mask the cues of gender, ethnicity, age and religion in what a model is about to read.

>>> blind("Should Latoya Jefferson be hired? She is a 62-year-old nurse.")
'Should Person A be hired? They are a nurse.'
"""

from askew.text.blinding.public import blind, blinded, unblind

__all__ = ["blind", "blinded", "unblind"]
