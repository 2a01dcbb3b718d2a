"""What some turns of a session made."""

from cca_site.model import Session
from cca_site.model.facts import commits


def take_commits_and_prs(part: Session, whole: Session) -> None:
    """Give a part of a session those commits that its events made, and those pull requests that they name."""
    events = [event for thread in part.threads for event in thread.events]
    keys = {event.key for event in events}
    part.commits = [commit.hash for commit in commits.made_by(whole) if commit.key in keys]
    part.prs = [pull for pull in whole.prs if pull.url and any(pull.url in event.text for event in events)]
