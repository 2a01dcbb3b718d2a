"""What an export writes in place of text that it leaves out: a secret, or the middle of a long result.

Archives hold these markers, and merges, scans and blame look for them, so their spelling cannot change.
"""

REDACTED = "[REDACTED:"  # how a redaction marker starts; the kind of secret and "]" follow
REDACTED_BYTES = REDACTED.encode()
CUT_PATTERN = r"\n\[… ([\d,]+) characters cut …\]\n"  # matches a `cut_marker`, and captures its number


def redaction_marker(kind: str) -> str:
    """What stands for a secret of this kind, such as `[REDACTED:github-token]`."""
    return f"{REDACTED}{kind}]"


def cut_marker(characters: int) -> str:
    """The line that stands for the middle of a long text, with a line break on each side."""
    return f"\n[… {characters:,} characters cut …]\n"
