"""Joins copies of a thread, so that nothing archived is lost and nothing removed by hand comes back.

Other packages import only: formatting, hand_edits, merge, overlaps, reuse.
"""
