"""One session as one file for someone outside the team: the part to show, without personal details, as HTML.

Other packages import only: part, personal.
"""
