"""Models as JSON: legend, band identities, units, settings and what was fitted. Loading one only reads it."""

from rsclass.io.model_files.loading import load_model
from rsclass.io.model_files.saving import fingerprint, save_model

__all__ = ["fingerprint", "load_model", "save_model"]
