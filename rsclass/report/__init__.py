"""Typed results, a file for each subject, and the text, CSV, JSON and HTML that a report makes of them."""

from rsclass.report.document import Report

__all__ = ["Report"]
