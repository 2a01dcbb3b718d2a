"""Lists of sessions: choosing them, sharing out their figures by branch, model and day, and their JSON.

Other packages import only: ages, filtered_shares, filters, periods, rows, shares.
"""
