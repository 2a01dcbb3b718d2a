"""Starts Chromium so that a new context, which every browser test has, costs as little as it can."""

import os
import re
import shutil

import pytest

# The headless shell is the same engine without a browser's window, at about half the cost.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
UNUSED_FEATURES = (
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),  # a process for the menus of each window's address bar
    "SpareRendererForSitePerProcess",  # a process in reserve for each context
    "RenderDocument",  # a new frame and compositor for each page that a tab loads
)


def launch(playwright):
    """The first of `PROGRAMS` that is on PATH. Without one, browser tests are skipped, except in CI."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    disabled = ",".join([_disabled_by_playwright(playwright, program), *UNUSED_FEATURES])
    options = ["--disable-smooth-scrolling", f"--disable-features={disabled}"]
    return playwright.chromium.launch(executable_path=program, args=options)


def _disabled_by_playwright(playwright, program):
    """Chromium obeys only the last `--disable-features`, so ours must repeat Playwright's."""
    with playwright.chromium.launch(executable_path=program) as browser:
        command = browser.new_browser_cdp_session().send("SystemInfo.getInfo")["commandLine"]
    return re.search(r"--disable-features=(\S+)", command)[1]
