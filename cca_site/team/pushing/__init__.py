"""`cca push`: which sessions to share, what that changes on the archive branch, and sending it.

Other packages import only: after_push, draft, push, selection.
"""
