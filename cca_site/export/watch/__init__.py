"""Follows the histories and the archive as they change.

Other packages import only: listener, recent, watcher.
"""
