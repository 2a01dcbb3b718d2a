"""The review's page, a file's blame, and what a site may show of the code."""

import base64
import os
import re
import shutil
import zlib

import pytest
from playwright.sync_api import expect

from cca_site.model import urls
from cca_site.review import report
from cca_site.site.repository import VISIBILITY
from cca_site.support import dirs, git
from tests.live.servers import serving
from tests.review.team import CART, TAX

PHRASE = "correct horse battery staple of the shop"
BY_HAND = "margin = wholesale_price * quokkafactor\n"
BEFORE = "supplier = 'wombatworks'\nobsolete = numbatrate\n"
ONLY_IN_GIT = ("quokkafactor", "wombatworks", "numbatrate", "platypus")


def pull_request(shop, *, squash=False):
    """A session's code and a person's, merged as #7 from a branch that is then deleted."""
    shop.put("prices.py", BEFORE)
    shop.commit("Start")
    agent = shop.session("How should totals be rounded?", "feat/cart")
    agent.reply("In the customer's favour. Shall I write that?").prompt("yes please")
    agent.reply("Rounding happens once, at the end.").creates("cart.py", CART).tests().creates("tax.py", TAX)
    shop.put("prices.py", BEFORE.splitlines(keepends=True)[0] + BY_HAND)
    shop.put("cart.py", CART + BY_HAND)
    shop.commit("Feed the platypus", "feat/cart")
    shop.git("checkout", "-q", "main")
    if squash:
        shop.git("merge", "--squash", "feat/cart")
        shop.commit("Totals for the platypus (#7)")
    else:
        shop.git("merge", "--no-ff", "feat/cart", "-m", "Merge pull request #7 from acme/feat/cart\n\nA platypus")
    shop.git("branch", "-D", "feat/cart")
    shop.run("export")


def build(shop):
    shop.run("build", "-d", shop.home / "site")
    return shop.home / "site"


def everything_in(site):
    return inflated(*(file for file in site.rglob("*") if file.is_file() and "assets" not in file.parts))


def inflated(*files):
    """The text of some files, with each run of base64 inflated."""
    texts = [file.read_bytes() for file in files]
    for packed in re.findall(rb'"([A-Za-z0-9+/]{16,}={0,2})"', b"\n".join(texts)):
        try:
            texts.append(zlib.decompress(base64.b64decode(packed), -zlib.MAX_WBITS))
        except (zlib.error, ValueError):
            continue
    return b"\n".join(texts).decode(errors="replace")


@pytest.mark.parametrize("visibility", [None, "internal"])
def test_a_public_site_of_a_private_repository_holds_no_line_that_only_git_has(shop, monkeypatch, visibility):
    pull_request(shop)
    monkeypatch.setenv(VISIBILITY, "public")
    shown = everything_in(build(shop))
    assert [word for word in ONLY_IN_GIT if word in shown] == list(ONLY_IN_GIT)
    monkeypatch.delenv(VISIBILITY)
    if visibility:
        monkeypatch.setenv(VISIBILITY, visibility)
    site = build(shop)  # over the first, and with its caches
    assert [word for word in ONLY_IN_GIT if word in everything_in(site)] == []
    assert "round_in_customers_favour" in everything_in(site / "d")


def test_a_public_site_does_not_name_a_branch_that_only_git_knows(shop):
    for name, text, message in (
        ("cart", CART, "Merge branch 'koala'"),
        ("tax", TAX, "Merge pull request #7 from a/emu"),
    ):
        shop.session(f"Add the {name}").creates(f"{name}.py", text)
        shop.commit("Work", f"feat/{name}")
        shop.git("checkout", "-q", "main")
        shop.git("merge", "--no-ff", f"feat/{name}", "-m", message)
    shop.session("Add shipping").creates("ship.py", TAX.replace("amount", "weight"))
    shop.commit("Work", "echidna")
    shop.run("export")
    site = build(shop)
    assert not re.findall(r"\b(?:koala|emu|echidna)\b", everything_in(site))
    assert "Add shipping" in (site / urls.branch_url(shop.repo.name, "echidna")).read_text()


def test_secrets_that_only_git_has_are_redacted_everywhere(shop, monkeypatch):
    token = "ghp_" + "Zq8Lw3Xv7Rt2Yp5Nk9Bm4Hd6Fs1Gc0JaUeWo"
    long_line = f"default_credentials_of_the_shop_in_production_use = '{token}'\n"  # git cuts it as a heading
    shop.put("settings.py", long_line + "\n" * 9)
    shop.commit("Start")
    shop.session("Add a cart").creates("cart.py", CART)
    shop.put("settings.py", long_line + "\n" * 9 + f"    use('{token}')\n")
    shop.put(f"keys/{token}.txt", "")
    shop.commit(f"Use {token}", f"try/{token}")
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--no-ff", f"try/{token}", "-m", f"Merge pull request #7 from acme/try/{token}\n\nWith {token}")
    shop.run("export")
    monkeypatch.setenv(VISIBILITY, "public")
    site = build(shop)
    shop.run("review", "7", "-o", site / "review.html")
    printed = [
        shop.run(*command).out for command in (("review", "7"), ("review", "7", "--json"), ("insights", "--json"))
    ]
    for shown in (everything_in(site), *printed):
        assert "With " in shown and token[:16] not in shown


def test_a_prompt_that_left_the_archive_leaves_the_cache_though_its_file_is_gone(shop):
    shop.session("Total the bilby's cart").creates("cart.py", CART)
    shop.put("tax.py", TAX)
    shop.commit()
    shop.run("export")
    build(shop)
    assert "bilby" in everything_in(dirs.cache_dir())
    shop.git("rm", "-q", "cart.py")
    shop.commit()
    for file in (shop.repo / "sessions").rglob("*.md"):  # as a teammate's edit arrives, with no export here
        file.write_bytes(file.read_bytes().replace(b"bilby", b"buyer"))
    build(shop)
    assert "bilby" not in everything_in(dirs.cache_dir())


def test_a_rebuild_keeps_the_pages_of_changes_that_stayed(shop):
    pull_request(shop)
    page = build(shop) / urls.pull_url(shop.repo.name, 7)
    written = page.stat().st_mtime_ns
    shop.session("Add the rates of shipping").creates("ship.py", TAX.replace("amount", "weight"))
    shop.git("checkout", "-qb", "feat/shipping")
    shop.git("add", "ship.py")
    shop.git("commit", "-qm", "Ship")
    shop.run("export")
    site = build(shop)
    assert page.stat().st_mtime_ns == written
    assert "Add the rates of shipping" in (site / urls.branch_url(shop.repo.name, "feat/shipping")).read_text()


@pytest.mark.parametrize("squash", [False, True])
def test_the_page_outlives_its_branch_and_explains_each_hunk(shop, page, monkeypatch, squash):
    pull_request(shop, squash=squash)
    monkeypatch.setenv(VISIBILITY, "public")
    site = build(shop)
    for url in (urls.pull_url(shop.repo.name, 7), urls.branch_url(shop.repo.name, "feat/cart")):
        page.goto((site / url).as_uri())
        cart = page.locator(f"#{urls.line_anchor('cart.py')}")
        for text in ("yes please", "Shall I write that?", "Rounding happens once", "No session is known"):
            expect(cart.locator(".why")).to_contain_text(text)
        expect(cart.locator(".untraced")).to_have_text(BY_HAND)
    page.locator(".look a", has_text="tax.py:1").click()
    expect(page.locator(".found")).to_have_text(TAX.splitlines()[0])
    cart.get_by_role("link", name="The edit").click()
    expect(page).to_have_url(re.compile(r"/s/\w+\.html#m-"))


def test_a_branch_that_was_squashed_and_kept_is_open_only_once_it_gains_lines(shop):
    shop.session("Add up the cart", "feat/cart").creates("cart.py", CART)
    shop.commit("Cart", "feat/cart")
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--squash", "feat/cart")
    shop.commit("Cart (#7)")
    shop.run("export")
    page = urls.branch_url(shop.repo.name, "feat/cart")
    assert "Merged as #7" in (build(shop) / page).read_text()
    shop.git("checkout", "-q", "feat/cart")
    shop.put("tax.py", TAX)
    shop.git("add", "tax.py")
    shop.git("commit", "-qm", "Tax")
    assert 'class="i-pr">Open' in (build(shop) / page).read_text()


def test_a_weakened_safeguard_comes_with_the_agents_words_unless_they_were_about_something_else(shop):
    test = "def test_the_total_of_an_empty_cart():\n    assert total([]) == 0\n"
    shop.put("test_cart.py", test)
    shop.commit("Start")
    agent = shop.session("Make the tests pass").reply("This test is flaky, so I skip it.")
    agent.edits("test_cart.py", test, f"@pytest.mark.skip(reason='it fails at times')\n{test}").tests()
    agent.creates("cart.py", "import sys  # noqa: F401 -- imported for its side effect\nfrom prices import *  # noqa\n")
    concerns = shop.concerns()
    assert concerns["test-skipped"]["evidence"]["text"] == "This test is flaky, so I skip it."
    silenced = concerns["lint-silenced"]
    assert (silenced["title"], silenced["line"]) == ("lint rules silenced on 1 line", 2)
    assert silenced["evidence"]["text"] == "Make the tests pass"


def test_a_removed_line_goes_with_the_edit_that_replaced_it(shop, page):
    old, gap = "    rate = lookup_the_old_way(country)\n", "\n" * 10
    shop.put("tax.py", f"def sales():\n{old}{gap}def customs():\n{old}")
    shop.commit("Start")
    agent = shop.session("Use the new rates")
    for name in ("sales", "customs"):
        new = f"def {name}():\n    rate = current_rate_of_{name}(country)\n"
        agent.reply(f"Now {name}.").edits("tax.py", f"def {name}():\n{old}", new)
    shop.run("review", "-o", shop.home / "review.html")
    page.goto((shop.home / "review.html").as_uri())
    expect(page.locator(".why .words")).to_have_text(["Agent Now sales.", "Agent Now customs."])


def test_a_files_page_shows_its_lines_with_their_prompts(shop, page):
    pull_request(shop)
    page.goto((build(shop) / urls.file_url(shop.repo.name, "cart.py")).as_uri())
    expect(page.locator(".lines > div")).to_have_text([*CART.splitlines(), "1 line that only git has"])
    expect(page.locator(".why")).to_contain_text("yes please")


def test_a_files_page_follows_renames(shop, page):
    shop.session("Add up the cart").creates("cart.py", CART)
    shop.commit()
    for old, new in (("cart.py", "trolley.py"), ("trolley.py", "basket.py")):
        shop.git("mv", old, new)
        shop.commit()
    shop.session("Add the tax").edits("basket.py", "def total", f"{TAX}def total")
    shop.commit()
    shop.run("export")
    page.goto((build(shop) / urls.file_url(shop.repo.name, "basket.py")).as_uri())
    expect(page.locator("#blame")).to_contain_text("Add up the cart")
    expect(page.locator("#blame")).to_contain_text("Add the tax")


def test_pages_do_not_depend_on_the_times_of_files(shop):
    pull_request(shop)
    before = everything_in(build(shop))
    for file in (shop.repo / "sessions").rglob("*.md"):
        os.utime(file, (10**9, 10**9))
    assert sorted(everything_in(build(shop)).split()) == sorted(before.split())


def test_without_git_the_page_shows_the_sessions_edits(shop, page):
    agent = shop.session("Add up the cart", "feat/cart").creates("cart.py", CART)
    agent.tool("Bash", {"command": "gh pr create --fill"}, "https://github.com/acme/shop/pull/7")
    shop.run("export")
    page.goto((build(shop) / "p/index.html").as_uri())
    page.get_by_role("link", name="#7").click()
    expect(page.locator(".banner")).to_contain_text("what its sessions hold")
    expect(page.locator(".lines > .added")).to_have_text(CART.splitlines())


def test_without_git_a_review_is_made_once_for_its_page_and_diff_and_again_for_a_change(shop, monkeypatch):
    agent = shop.session("Add up the cart", "feat/cart").creates("cart.py", CART)
    agent.tool("Bash", {"command": "gh pr create --fill"}, "https://github.com/acme/shop/pull/7")
    made, make = [], report.make
    monkeypatch.setattr(report, "make", lambda change, *rest: made.append(change.name) or make(change, *rest))
    shop.run("export")
    build(shop)
    assert made == ["#7"]
    agent.tests(passing=False)
    shop.run("export")
    assert "The last test run failed" in (build(shop) / urls.pull_url(shop.repo.name, 7)).read_text("utf-8")


def test_one_file_holds_a_diff_of_100_000_lines_with_binary_and_generated_files(shop, page):
    shop.put("readme.txt", "A shop")
    shop.commit("Start")
    shop.session("Add up the cart").creates("cart.py", CART)
    for name in range(10):
        shop.put(f"data/{name}.py", "".join(f"row_{name}_{line} = '</script><b>'\n" for line in range(10_000)))
    shop.put("logo.png", "\0")
    shop.put("yarn.lock", "left-pad")
    shop.commit("Much", "feat/much")
    shop.run("review", "feat/much", "-o", shop.home / "review.html")
    page.goto(f"{(shop.home / 'review.html').as_uri()}#{urls.line_anchor('data/9.py', 2500)}")
    expect(page.locator(".found")).to_have_text("row_9_2499 = '</script><b>'")
    expect(page.locator("#diff")).to_contain_text("This is a binary file")
    expect(page.locator("#diff")).to_contain_text("This file is generated")
    assert page.locator(".lines > div").count() < 12_000
    assert page.locator("a[href]:not([href^='#'])").count() == 0


def test_open_shows_a_page_whose_links_lead_to_the_messages(shop, page, monkeypatch):
    pull_request(shop)
    monkeypatch.setattr("webbrowser.open", page.goto)
    shop.run("review", "7", "--open")
    expect(page.locator("#diff")).to_contain_text("quokkafactor")
    page.get_by_role("link", name="Agent").first.click()
    expect(page.locator("#thread")).to_contain_text("Rounding happens once")


def test_an_encrypted_site_shows_the_code_once_it_is_unlocked(shop, page, monkeypatch):
    pull_request(shop)
    monkeypatch.setenv("CCA_PASSPHRASE", PHRASE)
    site = build(shop)
    assert not [word for word in (*ONLY_IN_GIT, "cart.py") if word in everything_in(site)]
    page.goto(f"{(site / urls.pull_url(shop.repo.name, 7)).as_uri()}#{urls.line_anchor('prices.py', 2)}")
    page.get_by_label("Passphrase").fill(PHRASE)
    page.keyboard.press("Enter")
    expect(page.locator(".found")).to_have_text(BY_HAND, timeout=30_000)


def test_a_file_that_a_partial_clone_cannot_fetch_costs_no_other_file_its_blame(shop):
    shop.session("Add up the cart").creates("cart.py", CART).creates("tax.py", TAX)
    shop.commit()
    shop.run("export")
    kept = shop.git("rev-parse", "HEAD", "HEAD^{tree}") + "\n"
    pack = git.run(shop.repo, "pack-objects", "-q", ".git/objects/pack/pack", stdin=kept.encode()).decode().strip()
    (shop.repo / f".git/objects/pack/pack-{pack}.promisor").touch()
    shop.git("config", "remote.origin.url", str(shop.home / "gone"))
    shop.git("config", "remote.origin.promisor", "true")
    blob = shop.git("rev-parse", "HEAD:tax.py")
    (shop.repo / ".git/objects" / blob[:2] / blob[2:]).unlink()

    def blame(path):
        return inflated(shop.home / f"site/d/{urls.slug(urls.file_url(shop.repo.name, path))}.js")

    build(shop)
    assert CART.splitlines()[0] in blame("cart.py")
    assert '"omitted":"missing"' in blame("tax.py")
    shop.git("hash-object", "-w", "tax.py")
    build(shop)
    assert TAX.splitlines()[0] in blame("tax.py")


def test_a_server_shows_the_code_and_follows_new_commits(shop, page):
    shop.put("prices.py", BEFORE)
    shop.commit("Start")
    shop.session("Add up the cart", "feat/cart").creates("cart.py", CART)
    shop.commit("Cart", "feat/cart")
    shop.run("export")
    with serving(shop.repo) as server:
        page.set_viewport_size({"width": 390, "height": 500})
        page.goto(server.url + urls.branch_url(shop.repo.name, "feat/cart"))
        expect(page.locator(".lines > .added")).to_have_text(CART.splitlines())
        shop.put("prices.py", BY_HAND)
        shop.git("commit", "-qam", "Margin")
        page.reload()
        expect(page.locator(".untraced")).to_have_text(BY_HAND)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.keyboard.press("n")
        expect(page.locator(f"#{urls.line_anchor('cart.py')}")).to_be_focused()
        page.goto("about:blank")  # or it would ask the stopped server for news


def test_a_shallow_clone_builds_what_the_sessions_hold(shop, monkeypatch):
    pull_request(shop)
    clone = shop.home / "ci" / shop.repo.name
    shop.git("clone", "-q", "--depth=1", shop.repo.as_uri(), str(clone))
    shutil.copytree(shop.repo / "sessions", clone / "sessions")
    monkeypatch.chdir(clone)
    branch = (build(shop) / urls.branch_url(shop.repo.name, "feat/cart")).read_text()
    assert "How should totals be rounded?" in branch and "tax.py" in branch
