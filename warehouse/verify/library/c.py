"""Functions that only C and C++ need."""

from warehouse.verify.library.entries import PureFunction

FUNCTIONS = {"text_of": PureFunction(lambda char: chr(char % 256))}
