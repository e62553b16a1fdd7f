"""Runs on several machines: Celery workers fed through Redis, and Dagster's storage in Postgres."""
