"""Which sessions are a project's. docs/projects.md gives the rules.

Other packages import only: finder, membership, sightings.
"""
