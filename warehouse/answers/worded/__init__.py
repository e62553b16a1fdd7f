"""Answers that a language model words, from sources that we retrieve and then check."""
