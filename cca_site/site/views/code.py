"""Lines of code with the reasons for them, as the data that js/code/ draws: a change's diff, or a file's blame."""

from collections.abc import Iterable, Mapping
from functools import partial

from msgspec import Struct

from cca_site.analysis.digests.edited_files import EditedFile
from cca_site.blame import files, hunks
from cca_site.blame.origins import QUOTE_LENGTH, Quote, Reason
from cca_site.model import Identity, Summary, urls
from cca_site.review import FileDiff, Review
from cca_site.review.contents import ReadAhead
from cca_site.review.diff import MOST_LINES, redact_lines
from cca_site.site import reviews
from cca_site.site.context import Contents, File, FolderPage
from cca_site.site.data import data_file
from cca_site.site.reviews import Reviewed, Reviews
from cca_site.site.views.file import blamed, gathered, under_all_names
from cca_site.sources import registry
from cca_site.support.text import clip, clip_start, printable

SHORT_QUOTE = 360  # characters, where a link leads to the whole message
LONGEST_LINE = 1000  # characters


class HunkData(Struct, gc=False):
    """A hunk's lines by column. Each of `reasons` is an index in `CodeData.reasons`."""

    start: int  # its first line's number in the new file; 0 if unknown
    heading: str
    marks: str  # one for each line: "+", "-" or " "
    texts: list[str | None]  # None for a line that the site's readers may not see
    reasons: list[int | None]


class FileData(Struct, gc=False, omit_defaults=True):
    """One file of a diff, or a whole file that is blamed."""

    path: str
    anchor: str
    hunks: list[HunkData]
    old_path: str | None = None
    status: str = ""
    added: int = 0
    removed: int = 0
    omitted: str | None = None


class ReasonData(Struct, gc=False, omit_defaults=True):
    """What led to some lines."""

    url: str  # of the call
    who: str
    time: int | None = None
    prompt: int | None = None  # these are indexes in `quotes`
    proposal: int | None = None
    task: int | None = None
    words: int | None = None


class CodeData(Struct):
    """The content of one data file."""

    files: list[FileData]
    reasons: list[ReasonData]
    quotes: list[tuple[str, str]]  # each text once, with its address


def pages(contents: Contents) -> dict[str, FolderPage]:
    """The data file of each review, and of each file that is blamed."""
    found = reviews.of(contents)
    by_url = {
        reviewed.data_url: FolderPage(reviewed.sessions, partial(_diff_file, reviewed), reviewed.stamp)
        for reviewed in found.pages.values()
    }
    blames = [(file, blame) for file in gathered(contents) if (blame := blamed(file, contents))]
    if not (blames and found.saved):
        return by_url
    texts = ReadAhead(found.code.root, found.saved.changes.default_commit, [file.path for file, _ in blames])
    for file, blame in blames:
        named = under_all_names(file, contents)
        sessions = [session for one in named for session in one.sessions]
        make = partial(_blame_file, blame.data_url, named, found, texts)
        by_url[blame.data_url] = FolderPage(sessions, make, blame.stamp)
    return by_url


def of_review(review: Review, quote_length: int = SHORT_QUOTE) -> CodeData:
    """A review's diff or, if git has none, its sessions' edits."""
    summaries = {member.identity: member.summary for member in review.members}
    shown = [_file(file, review.has_git_text) for file in review.files or review.edits]
    return _with_reasons(shown, review.reasons, summaries, quote_length)


def _diff_file(reviewed: Reviewed) -> File:
    return _data_file(reviewed.data_url, of_review(reviewed.make()))


def _data_file(url: str, code: CodeData) -> File:
    file = data_file(url, code)
    file.is_complete = all(shown.omitted != "missing" for shown in code.files)
    return file


def _blame_file(url: str, named: list[EditedFile], found: Reviews, texts: ReadAhead) -> File:
    """The file as it is on the default branch, as one hunk. `named` has it under its name, then its former ones."""
    path = named[0].path
    text = texts.read(path)
    whole = FileData(printable(path), urls.line_anchor(path), [], status="modified")
    reasons: list[Reason] = []
    if text is None:
        whole.omitted = "missing"
    elif "\0" in text:
        whole.omitted = "binary"
    elif text.count("\n") > MOST_LINES:
        whole.omitted = "large"
    else:
        explained = files.blame(text, _edits_by_session(named, found))
        reasons = list({id(reason): reason for reason in explained.reasons.values()}.values())
        indexes = {id(reason): index for index, reason in enumerate(reasons)}
        by_line = {number: indexes[id(reason)] for number, reason in explained.reasons.items()}
        lines = redact_lines([line.removesuffix("\r") for line in hunks.split(text)], found.code.redact)
        shown = _shown(lines, explained.held, found.shows_code)
        whole.hunks = [HunkData(1, "", " " * len(lines), shown, list(map(by_line.get, range(1, len(lines) + 1))))]
    summaries = {session.identity: session.summary for one in named for session in one.sessions}
    return _data_file(url, _with_reasons([whole], reasons, summaries, SHORT_QUOTE))


def _edits_by_session(named: list[EditedFile], found: Reviews) -> list[list[files.ExplainedEdit]]:
    """Each session's edits to a file under any of its names, the oldest session first."""
    assert found.saved
    by_session: dict[Identity, list[files.ExplainedEdit]] = {}
    for one in reversed(named):
        for session in reversed(one.sessions):
            by_session.setdefault(session.identity, []).extend(found.saved.edits(session, one.path))
    return list(by_session.values())


def _shown(lines: list[str], held: list[bool], shows_code: bool) -> list[str | None]:
    """Lines as the site's readers get them. Unless they may see the code, they get only those that a session holds."""
    pairs = zip(lines, held, strict=True)
    return [printable(clip(line, LONGEST_LINE)) if shows_code or is_held else None for line, is_held in pairs]


def _file(file: FileDiff, shows_code: bool) -> FileData:
    shown = [
        HunkData(
            hunk.start,
            printable(hunk.heading),
            "".join([line.mark for line in hunk.lines]),
            _shown([line.text for line in hunk.lines], [line.held for line in hunk.lines], shows_code),
            [line.reason for line in hunk.lines],
        )
        for hunk in file.hunks
    ]
    old_path = printable(file.old_path) if file.old_path != file.path else None
    path, anchor = printable(file.path), urls.line_anchor(file.path)
    return FileData(path, anchor, shown, old_path, file.status, file.added, file.removed, file.omitted)


def _with_reasons(
    shown: list[FileData], reasons: Iterable[Reason], summaries: Mapping[Identity, Summary], length: int
) -> CodeData:
    quotes: dict[tuple[str, str], int] = {}

    def quoted(quote: Quote | None) -> int | None:
        return quotes.setdefault((printable(shorten(quote.text, length)), quote.url), len(quotes)) if quote else None

    def data(reason: Reason) -> ReasonData:
        summary = summaries[reason.session]
        who = " · ".join(filter(None, (summary.user, registry.label(summary.source))))
        task = Quote(reason.task, urls.session_url(*reason.session, reason.agent)) if reason.task else None
        said = map(quoted, (reason.prompt, reason.proposal, task, reason.words))
        return ReasonData(reason.url, printable(who), reason.time, *said)

    found = [data(reason) for reason in reasons]
    return CodeData(shown, found, list(quotes))


def shorten(text: str, length: int = QUOTE_LENGTH) -> str:
    """Shorten a quotation. A text that ends in a question keeps its end too, since that is what a yes answers."""
    if len(text) > length and "?" in text[-length // 2 :]:
        return f"{text[: length // 2].rstrip()} {clip_start(text, length // 2)}"
    return clip(text, length, trim=True)
