"""Lowers Rust."""
