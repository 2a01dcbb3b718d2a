"""Compares a built site's figures with those of `cca list --json`. scripts/check_corpora.py uses it too."""

import json
import zlib
from base64 import b64decode
from html.parser import HTMLParser

import msgspec

from cca_site.analysis.accounting import simulation
from cca_site.support.text import compact, dollars, duration
from tests import data_files
from tests.analysis.simulator import simulate


def inflate(packed):
    return json.loads(zlib.decompress(b64decode(packed), -15))


class Page(HTMLParser):
    """The first figure under each name of a page's definition lists, and the data that it holds for its script."""

    def __init__(self, file):
        super().__init__()
        self.figures, self.packed = {}, None
        self._text = self._name = ""
        self.feed(file.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.packed = dict(attrs).get("data-model", self.packed)
        if tag in ("dt", "dd"):
            self._text = ""

    def handle_data(self, data):
        self._text += data

    def handle_endtag(self, tag):
        if tag == "dt":
            self._name = self._text.strip()
        elif tag == "dd":
            self.figures.setdefault(self._name, self._text.strip(" \n~+"))


def simulated(page):
    """What the page's model gives with every call ticked."""
    return simulate(msgspec.convert(inflate(Page(page).packed)["model"], simulation.SimulationModel))


def disagreements(site, listed):
    """One line for each figure that differs. `site` is the section's folder, and `listed` the command's rows."""
    index = {row["url"]: row for row in data_files.unpack((site / "index-rows.js").read_bytes())}
    found = [] if len(index) == len(listed) else [f"{len(index)} sessions in the index, {len(listed)} listed"]
    for row in listed:
        url = row["url"][row["url"].rindex("s/") :]
        dashboard, simulator = (site / url.replace(".html", f"-{tab}.html") for tab in ("dashboard", "simulation"))
        wanted = (dollars(row["cost_usd"]), compact(row["peak_context"]), duration(index[url]["active"]))
        seen = {"index": (dollars(index[url]["cost"]), compact(index[url]["peak"]), wanted[2])}
        for page in (dashboard, simulator) if simulator.exists() else (dashboard,):
            seen[page.name] = tuple(map(Page(page).figures.get, ("Cost", "Peak context", "Active time")))
        if simulator.exists():
            outcome = simulated(simulator)
            seen["simulated"] = (dollars(outcome.usd), compact(outcome.peak), duration(outcome.active))
        elif row["peak_context"] and row["tool_calls"]:
            found.append(f"{row['id']}: no simulation")
        found += [f"{row['id']}: {name} has {got}, not {wanted}" for name, got in seen.items() if got != wanted]
    return found
