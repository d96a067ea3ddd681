"""Text, CSV, JSON and HTML from one result object; the plots."""

from rsclass.report.document import Picture, Report

__all__ = ["Picture", "Report"]
