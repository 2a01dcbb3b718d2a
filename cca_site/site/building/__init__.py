"""Writes the site into a folder, rendering only what has changed.

Other packages import only: builder, site_folder.
"""
