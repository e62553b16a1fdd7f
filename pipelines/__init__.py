"""Dagster assets, checks and jobs: wiring only."""
