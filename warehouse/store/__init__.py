"""Immutable Parquet files, named by one atomic manifest per source."""
