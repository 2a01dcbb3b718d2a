"""Archive to HTML. Nothing here imports MkDocs.

Other packages import only: building, context, converter, encryption, labels, pipeline, render, repository, routes,
session, single_files, theme.
"""
