"""What a session's records mean: which paths and commits are the repository's, and its title.

The archive stores what was recorded. These are worked out as it is read, so they follow hand edits, and older
archives gain them too.

Other packages import only: checkouts, commits, plans, shell, titles.
"""
