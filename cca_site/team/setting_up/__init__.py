"""`cca init`: a team's settings and workflows, and one person's hooks.

Other packages import only: hooks, setup, workflows.
"""
