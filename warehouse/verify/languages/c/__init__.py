"""C and C++, which differ by a `Dialect`."""
