"""Test selection as a CI job uses it: for a runner, in shards, within a budget, and audited."""
