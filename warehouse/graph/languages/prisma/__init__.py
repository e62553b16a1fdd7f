"""Prisma schemas: models, their fields, and the types that those name."""
