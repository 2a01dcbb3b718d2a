"""The Markdown archive: its codec, its paths and its folder.

Other packages import only: codec, merging, paths, store.
"""
