"""Starts Chromium so that a new context, which every browser test has, costs as little as it can."""

import os
import re
import shutil

import pytest

SHELL = "chromium-headless-shell"  # the same engine without a browser's window, at a third of the cost
PROGRAMS = (SHELL, "chromium", "chromium-browser", "google-chrome")
# For each window, the whole browser would start one process for its address bar's menus, and one to keep in reserve.
UNUSED_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"


def launch(playwright):
    """The first of `PROGRAMS` that is on PATH. Without one, browser tests are skipped, except in CI."""
    name = next(filter(shutil.which, PROGRAMS), None)
    if name is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    program, options = shutil.which(name), ["--disable-smooth-scrolling"]
    if name != SHELL:
        options.append(f"--disable-features={_disabled_by_playwright(playwright, program)},{UNUSED_FEATURES}")
    return playwright.chromium.launch(executable_path=program, args=options)


def _disabled_by_playwright(playwright, program):
    """Chromium obeys only the last `--disable-features`, so ours must repeat Playwright's."""
    with playwright.chromium.launch(executable_path=program) as browser:
        command = browser.new_browser_cdp_session().send("SystemInfo.getInfo")["commandLine"]
    return re.search(r"--disable-features=(\S+)", command)[1]
