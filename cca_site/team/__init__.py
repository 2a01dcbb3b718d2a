"""A team: its shared archive, the workflows that publish it, and its comments on pull requests.

Other packages import only: branch_changes, comments, github, pull, pushing, remotes, setting_up, shared.
"""
