"""Buildkite: the builds of one pipeline."""
