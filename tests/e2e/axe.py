"""Accessibility checks with axe-core, which `npm ci` installs."""

import os
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
# A rule gives its own impact to all that it finds, so the lesser rules need not run.
RUN = """within => {
    const lesser = axe._audit.rules.filter((rule) => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(lesser.map((rule) => [rule.id, { enabled: false }]));
    return axe.run(within, { preload: false, resultTypes: ["violations"], rules });
}"""


def violations(page, within="html"):
    """What axe-core finds serious or critical in an element of the open page, one line each."""
    if not SCRIPT.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no axe-core: run `npm ci`")
    if not page.evaluate("'axe' in window"):
        page.evaluate(SCRIPT.read_text(encoding="utf-8"))  # a script tag would break the page's content security policy
    page.wait_for_function("() => !document.getAnimations().length")  # a colour on its way has any contrast
    found = page.evaluate(RUN, within)
    return [
        f"{rule['id']}: {node['target']}: {node['failureSummary']}"
        for rule in found["violations"]
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"]
    ]
