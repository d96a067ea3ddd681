"""ROIs and references of any kind, as labelled pixels of one grid."""

from rsclass.labels.labelled import Labels, read_labels

__all__ = ["Labels", "read_labels"]
