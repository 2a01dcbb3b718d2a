"""Pure calculations on sessions.

Other packages import only: accounting, actions, digests, lists, pricing, recap, session, threads.
"""
