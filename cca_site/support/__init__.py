"""Plumbing that knows nothing of agents, archives or pages. Each module is one tool, which any package may import."""
