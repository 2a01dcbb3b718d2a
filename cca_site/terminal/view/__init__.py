"""`cca view`: the part of a session to show, as text or as Markdown.

Other packages import only: excerpt, markdown, viewer.
"""
