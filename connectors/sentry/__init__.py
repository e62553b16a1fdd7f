"""Sentry, and services that speak its API."""
