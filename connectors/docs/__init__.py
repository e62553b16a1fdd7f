"""A local folder of documents."""
