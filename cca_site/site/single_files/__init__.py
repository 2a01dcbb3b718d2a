"""Pages that each open alone, with their styles, scripts and data inside them.

Other packages import only: review_file, session_file, standalone.
"""
