"""Histories to archive: find, read, redact, merge and write.

Other packages import only: forget, options, patterns, prepare, preview, projects, raw_history, report, run, scan,
storage, watch.
"""
