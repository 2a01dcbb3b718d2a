"""Sessions as text for a terminal.

Other packages import only: blamed, hits, insights, inspection, listing, reviews, stats, style, view, words.
"""
