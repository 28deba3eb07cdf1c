"""A study's report: one HTML file with no script and no face, and its figures as SVG files for a paper."""

from emc_gaze.analysis.study.report.page import write_report

__all__ = ["write_report"]
