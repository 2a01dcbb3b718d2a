"""From people's pushes, through the workflow's steps, to a reviewer who follows the comment."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from cca_site.model import urls
from tests import commands, sites
from tests.review.team import CART, TAX
from tests.servers import serving
from tests.team.hosts import BRANCH, git
from tests.team.runner import Runner

COUPONS, TAXES, FOOTER = "Add the coupon field", "Charge tax on the server", "Restyle the footer"
BY_HAND = "wholesale_margin = 0.37"


class Pages(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def pages(tmp_path):
    """A folder, and the address at which it is served: under a sub-path, as a project's site is."""
    (tmp_path / "www").mkdir()
    with serving(partial(Pages, directory=tmp_path / "www")) as url:
        yield tmp_path / "www/shop", f"{url}/shop/"


def open_pull_request(world, api, site):
    """Two people write #7, the first on main before branching. They and a third share their sessions at once."""
    people = [world.found("--site", site), world.person("api-dev", "shop-api"), world.person("web-dev")]
    first, second, third = people
    first.writes(first.session(1, "main", COUPONS), "cart.py", CART)
    first.commit(branch="feat/coupons")
    first.git("push", "-q", "origin", "feat/coupons")

    second.git("pull", "-q", "origin", "feat/coupons")
    second.git("checkout", "-q", "-b", "feat/coupons")
    second.writes(second.session(2, "feat/coupons", TAXES), "tax.py", TAX)
    (second.repo / "margins.py").write_text(f"{BY_HAND}\n")
    second.commit()
    # If the workflow ran this code or read these settings, it would fail.
    (second.repo / "mkdocs.yml").write_text("hooks: [fail.py]\nplugins: [missing]\n")
    (second.repo / "fail.py").write_text("raise SystemExit(1)\n")
    api.pull(7, "feat/coupons", [second.commit()])
    second.git("push", "-q", "origin", "HEAD:feat/coupons", "HEAD:refs/pull/7/head")
    second.git("reset", "-q", "--hard", "HEAD~")

    third.git("checkout", "-q", "-b", "footer")
    third.session(3, "footer", FOOTER)
    git(world.origin, "config", "receive.denyNonFastForwards", "true")
    with ThreadPoolExecutor() as threads:
        for push in threads.map(
            lambda person: commands.run("cca_site", "push", cwd=person.repo, env=person.env), people
        ):
            assert push.returncode == 0, push.stderr
    assert world.shared() == [1, 2, 3] and git(world.origin, "rev-list", "--count", BRANCH) == "3"
    return first


def deploy(runner, pages):
    runner.run("build")
    shutil.copytree(runner.artifact, pages[0])
    runner.context["steps.deployment.outputs.page_url"] = pages[1]
    runner.run("deploy")
    runner.run("comment")


def links(api):
    (body,) = api.bodies(7)
    assert len(body.splitlines()) <= 15 and FOOTER not in body
    return dict(re.findall(r"\[([^\[\]]*)\]\((.*?)\)", body))


def expect_review(page):
    for words in (COUPONS, TAXES, "round_in_customers_favour", BY_HAND):
        expect(page.get_by_text(words).first).to_be_visible()


def test_a_public_site(world, api, pages, page):
    open_pull_request(world, api, "public")
    runner = Runner(world, api, {"github.event.repository.visibility": "public"})
    deploy(runner, pages)
    found = links(api)
    page.goto(found["Open the review"])
    expect_review(page)
    page.goto(found["<code>tax.py:1</code>"])
    expect(page.get_by_text("def tax(amount, country):").last).to_be_in_viewport()
    page.goto(found[TAXES])
    expect(page.locator("h1")).to_contain_text(TAXES)

    api.requests.clear()
    runner.run("comment")
    assert [method for method, *_ in api.requests] == ["GET", "GET"]


def test_an_encrypted_site(world, api, pages, page):
    passphrase = "plum kettle orbit sandal"
    open_pull_request(world, api, "encrypted")
    deploy(Runner(world, api, {"secrets.CCA_PASSPHRASE": passphrase}), pages)
    published = [f"{path} {content!r}" for path, content in sites.files(pages[0]).items()]
    for word in (COUPONS, TAXES, FOOTER, BY_HAND, "feat/coupons", "api-dev", "web-dev", "They pass."):
        assert not any(word in text for text in published)
    address = links(api)["Open the review"]
    assert not address.endswith(urls.pull_url("shop", 7))  # it cannot be guessed
    page.goto(address)
    page.get_by_label("Passphrase").fill(passphrase)
    page.get_by_role("button", name="Unlock").click()
    expect_review(page)


def test_a_workflow_that_fetches_no_history_still_leads_to_a_page(world, api, pages, page):
    """As those of release 0.1 do."""
    open_pull_request(world, api, "public")
    runner = Runner(world, api)
    for job in runner.jobs.values():
        job["steps"] = [step for step in job["steps"] if step.get("name") != "Fetch the history"]
    deploy(runner, pages)
    page.goto(links(api)["Open the review"])
    expect(page.get_by_text(TAXES).first).to_be_visible()


def test_no_site(world, api, page):
    author, runner = open_pull_request(world, api, "none"), Runner(world, api)

    def run():
        runner.run("find")
        numbers = json.loads(runner.context["needs.find.outputs.numbers"])
        for number in numbers:
            runner.context["matrix.number"] = str(number)
            runner.run("review")
        return numbers

    assert run() == [7] and links(api)["Open the review"].endswith("/artifacts/1")
    page.goto(api.artifacts[1].as_uri())
    expect_review(page)
    assert run() == []

    author.cca("forget", "00000001")
    author.cca("push")
    api.pull(7, "feat/coupons", merged="2036-01-01T00:00:00Z")
    assert run() == [7] and list(api.artifacts) == [2]
    assert COUPONS not in api.bodies(7)[0] + api.artifacts[2].read_text("utf-8")
