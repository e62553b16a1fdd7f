"""TypeScript and JavaScript, with or without JSX."""
