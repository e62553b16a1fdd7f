"""Checks that changed functions behave as they did."""
