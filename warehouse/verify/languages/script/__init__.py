"""JavaScript and TypeScript, whose types are erased."""
