"""Sidecar sizes from what Prometheus has seen the sidecars use."""
