"""Removes secrets and home folders from sessions, before anything is written.

Other packages import only: records, strings.
"""

from cca_site.redact.redactor import Redactor, SecretSpan

__all__ = ["Redactor", "SecretSpan"]
