"""What was asked and done in a session: requests, plans, edits, test runs, tasks and dropped attempts.

Other packages import only: activity, boards, dropped, intent, parts, phrases, plans, runners, verdicts.
"""
