"""Proofs on syntax trees alone, and the guard on what every proof depends on."""
