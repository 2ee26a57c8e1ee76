"""Metrics, baseline detectors, the audit and its report."""
