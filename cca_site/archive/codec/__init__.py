"""One thread as one Markdown file, and back. docs/archive-format.md has the format.

Other packages import only: blocks, escapes, excerpt, front, reader, schema, writer.
"""
