"""The small digest of each session, and what is worked out from many: branches, files and a team's spend.

Other packages import only: branch_work, digest, edited_files, spending, work.
"""
