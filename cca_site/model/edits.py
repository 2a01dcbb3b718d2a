"""File changes, from the forms in which agents record them."""

from cca_site.model import Edit

EXACT_DIFF = 4_000_000  # the most pairs of lines that are compared; past it, all that lies between counts as changed
_QUICK_DIFF = 250_000  # pairs of lines past which difflib skips very common lines, to stay quick


def split_lines(text: str) -> list[str]:
    """The lines of a file's text. Only LF ends one, as in git."""
    return text.removesuffix("\n").split("\n") if text else []


def replacement(path: str, old: str, new: str) -> Edit:
    """The edit that turns `old` into `new`, as a line diff."""
    before, after = split_lines(old), split_lines(new)
    most = min(len(before), len(after))
    head = next((index for index in range(most) if before[index] != after[index]), most)
    tail = next((index for index in range(most - head) if before[-1 - index] != after[-1 - index]), most - head)
    middle = _diff(before[head : len(before) - tail], after[head : len(after) - tail])
    lines = [*_marked(" ", before[:head]), *middle, *_marked(" ", before[len(before) - tail :])]
    return Edit(path, "update", "\n".join(lines))


def from_unified(path: str, diff: str) -> Edit:
    """The edit in one file's unified diff, with or without its headers."""
    start = 0 if diff.startswith("@@") else diff.find("\n@@") + 1
    has_hunks = start or not diff.startswith(("diff ", "Index: ", "--- "))
    return from_hunks(path, diff[start:].removesuffix("\n") if has_hunks else "")


def from_hunks(path: str, hunks: str) -> Edit:
    """The edit in a diff's hunks, without their notes such as `No newline at end of file`."""
    if hunks.startswith("\\") or "\n\\" in hunks:
        hunks = "\n".join(line for line in hunks.split("\n") if not line.startswith("\\"))
    return Edit(path, "update", hunks)


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [mark + line for line in lines]


def _diff(before: list[str], after: list[str]) -> list[str]:
    if len(before) * len(after) > EXACT_DIFF or set(before).isdisjoint(after):
        return _marked("-", before) + _marked("+", after)
    from difflib import SequenceMatcher

    lines: list[str] = []
    matcher = SequenceMatcher(None, before, after, autojunk=len(before) * len(after) > _QUICK_DIFF)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            lines += _marked(" ", before[old_start:old_end])
        else:
            lines += _marked("-", before[old_start:old_end]) + _marked("+", after[new_start:new_end])
    return lines
