"""Texts from outside the repositories, searchable beside the code."""
