"""`cca prices`: shows a model's prices, or what models.dev has changed."""

import argparse
import sys
from datetime import UTC, date, datetime

from cca_site import __version__, workspace
from cca_site.analysis.pricing import Prices, price_list, price_sync
from cca_site.analysis.pricing.price_sync import PriceUpdate
from cca_site.support.errors import CcaError, describe
from cca_site.support.files import write_atomic
from cca_site.support.text import NA, plural, printable
from cca_site.workspace import settings

URL = "https://models.dev/api.json"
LARGEST = 64 << 20  # bytes of a price list
_TIMEOUT = 30  # seconds


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    show = actions.add_parser("show", help="print the prices that cca uses for a model")
    show.add_argument("model", metavar="MODEL", help="the model's id, in any known spelling")
    show.add_argument("--provider", metavar="NAME", help="its provider as the agent records it, such as github-copilot")
    sync = actions.add_parser("sync", help="list what models.dev adds or changes; only --write saves it")
    sync.add_argument("only", nargs="*", metavar="NAME", help="only these providers, models or provider/model pairs")
    sync.add_argument("--write", action="store_true", help=f"save the changes in {settings.PRICES}, beside mkdocs.yml")
    sync.add_argument("--catalog", action="store_true", help="work on cca's own catalog, in a checkout of cca")
    sync.add_argument(
        "--since-date",
        type=date.fromisoformat,
        metavar="DATE",
        help="the day on which the changed prices began (default: today)",
    )
    sync.add_argument("--url", default=URL, help="read the list from another address, or from a saved copy")


def run(args: argparse.Namespace) -> int:
    return _show(args) if args.action == "show" else _sync(args)


def _show(args: argparse.Namespace) -> int:
    prices = Prices(workspace.find().settings.models)
    match = next((match for match in prices.book.matches(args.model, args.provider) if match.entry.cost), None)
    if match is None:
        raise CcaError(f"{args.model} has no price. Add it under `models:` in mkdocs.yml, or try `cca prices sync`")
    entry, limit = match.entry, prices.context_limit(args.model)
    print(printable(f"{match.id} ({match.origin}), in dollars per million tokens or per thousand searches"))
    for label, offer in [*((f"before {past.until}", past) for past in entry.earlier), ("latest", entry)]:
        for mode, cost in {"": offer.cost, **offer.modes}.items():
            if cost is not None:
                print(printable(f"  {', '.join(filter(None, (label, mode)))}: {price_sync.describe(cost)}"))
    print(f"  context: {f'{limit:,} tokens' if limit else NA}")
    return 0


def _sync(args: argparse.Namespace) -> int:
    here = workspace.find()
    if args.catalog and not (price_list.bundled().parent.parent / "pyproject.toml").is_file():
        raise CcaError("--catalog needs a checkout of cca; an upgrade would undo a change to this installed copy")
    book = Prices({} if args.catalog else here.settings.models).book
    listing = price_list.parse(_fetch(args.url), args.url)
    today = datetime.now(UTC).date().isoformat()
    day = args.since_date.isoformat() if args.since_date else today
    taken = _review(price_sync.select(book, listing, args.only, day, args.url))
    target = price_list.bundled() if args.catalog else here.root / settings.PRICES
    if taken and args.write:
        if args.catalog:
            write_atomic(target, price_sync.catalog_file(target, taken))
        else:
            write_atomic(target, price_sync.project_file(here.root, taken, today))
        print(f"Saved {plural(len(taken), 'model')} in {target}. Changed prices apply from {day}.", file=sys.stderr)
    elif taken:
        print(f"{plural(len(taken), 'model')} to review. Add --write to save them in {target}.", file=sys.stderr)
    else:
        print("Nothing to change.", file=sys.stderr)
    return 0


def _fetch(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    request = {"User-Agent": f"cca/{__version__}"}
    remote = url.lower().startswith(("http://", "https://"))
    try:
        with urlopen(Request(url, headers=request), timeout=_TIMEOUT) if remote else open(url, "rb") as stream:
            data: bytes = stream.read(LARGEST + 1)
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "strerror", None) or (str(error) if isinstance(error, OSError) else describe(error))
        raise CcaError(f"cannot read {url}: {cause}") from error
    if len(data) > LARGEST:
        raise CcaError(f"{url} is past the limit of {LARGEST >> 20} MB")
    return data


def _review(updates: list[PriceUpdate]) -> list[PriceUpdate]:
    """Print the updates, and return those that can be saved."""
    for update in updates:
        print(printable(f"{update.state:8}{update.provider}/{update.id}"))
        for note in update.notes:
            print(printable(f"          {note}"))
    return [update for update in updates if update.entry is not None]
