import base64
import json
import re
import zlib

import pytest
from playwright.sync_api import expect

from cca_site.model import Event, Image, Session
from cca_site.share.part import of_turns
from cca_site.share.personal import Remover, drop_images
from tests.review.team import CART, TAX, Shop


@pytest.fixture
def team(home, repo, capsys, monkeypatch):
    monkeypatch.chdir(repo)
    return Shop(home, repo, capsys)


@pytest.fixture
def work(team):
    """Three turns. Every text of the first holds "early", and every text of the last "late"."""
    session = team.session("Do the earlywork.", "earlybranch").creates("earlyfile.py", CART)
    session.record("custom-title", customTitle="The earlytitle")
    session.spawn("a1", "Find the earlytask.", "An earlyanswer.")
    session.tool("Bash", {"command": "git commit -m x"}, "[earlybranch ea71900] An earlycommit")
    session.tool("Bash", {"command": "ls -l"}, "-rw-r--r--  1 mkovac  staff  12 Mar  1 earlyfile.py")
    session.branch = "feat/tax"
    session.prompt("Add the tax, and ask mkovac at m.kovac@corp.example.")
    session.assistant({"type": "thinking", "thinking": "A passing thought."}).creates("tax.py", TAX)
    session.record("user", isCompactSummary=True, message={"role": "user", "content": "Summary: the earlywork."})
    session.spawn("a2", "Find the rates.", "They are on 10.1.2.3.")
    session.tool("Bash", {"command": "cat log"}, "A toolresult in /home/jdoe/x").reply("The tax is in.")
    session.record("system", subtype="away_summary", content="Recap: the earlywork is done.")
    session.prompt("Do the latework.").creates("latefile.py", CART).spawn("a3", "Find the latetask.")
    session.record("pr-link", prNumber=7, prUrl="https://github.com/shop/laterepo/pull/7")
    return session.reply("A latereply.")


def unpacked(text):
    """The text with all that it holds deflated, at any depth."""
    found = [text]
    for packed in set(re.findall(r'\\?"([A-Za-z0-9+/]{24,}={0,2})\\?"', text)):
        try:
            inner = zlib.decompress(base64.b64decode(packed), -zlib.MAX_WBITS).decode()
        except (ValueError, zlib.error):
            continue
        found.append(unpacked(json.dumps(json.loads(inner), ensure_ascii=False)))
    return "\n".join(found)


def shared(team, *options):
    file = team.home / f"{len(list(team.home.glob('*.html')))}.html"
    done = team.run("share", "--last", "-o", file, *options)
    return file, unpacked(file.read_text("utf-8")), done.err


def test_personal_details_are_removed_and_listed(team, work):
    details = ("m.kovac@corp.example", "mkovac", "10.1.2.3", "/home/jdoe")
    _, kept, _ = shared(team, "--keep-personal")
    _, text, report = shared(team)
    assert all(detail in kept and detail in report for detail in details)
    assert [detail for detail in (*details, "jdoe", str(team.home)) if detail in text] == []


def test_a_range_holds_nothing_of_other_turns(team, work):
    outside = r"(?:early|late)(?:work|branch|file|title|task|answer|commit|repo|reply)|ea71900"
    assert len(set(re.findall(outside, shared(team)[1]))) == 13
    _, text, _ = shared(team, "--turns", "2")
    assert set(re.findall(outside, text)) == set() and "mkovac" not in text
    assert all(words in text for words in ("Add the tax", "Find the rates.", "exempt_part", "A passing thought."))
    assert "A latereply." in shared(team, "--turns", "2-")[1]


def test_a_subagent_loses_later_messages_that_have_no_time():
    events = [Event("prompt", "p1", "One."), Event("call", "c", tool="Task", agent="a"), Event("prompt", "p2", "Two.")]
    told = [Event("prompt", "t1", "First."), Event("reply", "r", "Done."), Event("prompt", "t2", "Second.")]
    agent = Session(source="cursor", id="a", parent="1", spawn="c", events=told)
    session = Session(source="cursor", id="1", events=events, subagents=[agent])
    assert [event.text for event in of_turns(session, 1, 1).subagents[0].events] == ["First.", "Done."]


def test_thinking_and_results_can_be_left_out(team, work):
    _, text, _ = shared(team, "--no-thinking")
    assert "A passing thought." not in text and "A toolresult" in text
    _, text, _ = shared(team, "--no-results")
    assert "A passing thought." in text and "A toolresult" not in text and "cat log" in text


def test_bad_input(team, work, repo):
    name = team.run("share", "--last").out.strip()
    (repo / name).write_text("mine")
    assert "exists" in team.run("share", "--last", status=1).err and (repo / name).read_text() == "mine"
    assert "only 3 turns" in team.run("share", "--last", "--turns", "4", "-o", "x.html", status=1).err
    assert not (repo / "x.html").exists()
    for turns in ("0", "3-2", "x"):
        with pytest.raises(SystemExit, match="2"):
            team.run("share", "--last", "--turns", turns)


def test_names_are_learned_from_commands(team):
    session = team.session("Is jdoe on vega, or on altair?")
    session.tool("Bash", {"command": "whoami && hostname"}, "jdoe\nvega\n")
    session.tool("Bash", {"command": "ssh -p 22 altair uptime"}, "up")
    assert "Is [login] on [host], or on [host]?" in shared(team)[1]


def cleaned(text):
    session = Session(source="claude", id="1", events=[Event("prompt", "k", text)])
    Remover(session, ["dev", "ana"], ["anas-laptop.local"]).clean(session)
    return session.events[0].text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Author: Jo O'Neil <1+jo.o'neil@users.example.co.uk>.", "Author: <[email]>."),
        ("+to=jo%40example.com&x", "+to=[email]&x"),
        ("\x1b[32mjo\x1b[0m@example.com", "[email]"),
        ("/Users/jdoe/a and JDoe's", "/[home]/a and [login]'s"),
        ("C:\\Users\\Jo Doe\\a /mnt/c/Users/jd/b", "C:/[home]\\a /mnt/c/[home]/b"),
        ('"x\\n/home/jd/a"', '"x\\n/[home]/a"'),
        ("projects/-Users-jdoe-shop/1.jsonl", "projects/[home]-shop/1.jsonl"),
        ("jdoe@buildbox:~/a$ ping buildbox", "[login]@[host]:~/a$ ping [host]"),
        ("ana/fix-tax on anas-laptop", "[login]/fix-tax on [host]"),
        ("http://db.prod.internal:5432 and printer.local.", "http://[host]:5432 and [host]."),
        ("192.168.0.4:80, 100.101.2.3, fd12:3456::1, ip-10-0-0-7.", "[address]:80, [address], [address], [address]."),
        (r'"up\n10.0.0.5\tjo\u0040example.com \/home\/jd\/a"', r'"up\n[address]\t[email] /[home]\/a"'),
        ("?u=http%3A%2F%2F10.0.0.5%2F&p=C%3A%5CUsers%5Cjd%5Ca", "?u=http%3A%2F%2F[address]%2F&p=C%3A/[home]%5Ca"),
        (r"jo&#64;example.com jo\_doe\@example.com **jo**@example.com", "[email] [email] **[email]"),
        (r"/@fs/Users/jd/a /export/home/jd ../../home/jd", "/@fs/[home]/a /export/[home] ../../[home]"),
        (r"c:\users\nina\tmp \\wsl$\Ubuntu\home\jd ~jdoe/a", r"c:/[home]\tmp \\wsl$\Ubuntu/[home] /[home]/a"),
        ("/Users/jo.doe/a in -Users-jo-doe-shop", "/[home]/a in [home]-shop"),
        (
            '{"login":"octo","hostname":"vega"} octo on vega',
            '{"login":"[login]","hostname":"[host]"} [login] on [host]',
        ),
        ("Author: Jo <jdoe@example.com>\njdoe/tax on Jos-MacBook-Pro", "Author: <[email]>\n[login]/tax on [host]"),
        ("jdoe  412  0.0  0.1 4100 920 ?? S node", "[login]  412  0.0  0.1 4100 920 ?? S node"),
        ("Host a\n  HostName vega\n  User jdoe", "Host a\n  HostName [host]\n  User [login]"),
        ("ether 3c:22:fb:01:9a:7e addr:fe80::1", "ether [address] addr:[address]"),
    ],
)
def test_what_is_removed(text, expected):
    assert cleaned(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "react@18.2.0 @types/node icon@2x.png\n+@pytest.fixture",
        "127.0.0.1 0.0.0.0 8.8.8.8 255.255.255.0 v10.0.19041.1 10.300.1.2 1.10.0.0.1",
        "settings.local.json .env.local self.internal threading.local() com.shop.internal.Cart",
        "src/components/Users/List.tsx /api/users/7 ~5/s 100%25 at 10:20:30",
        '{"login": "cursor"} moves the cursor',
        "src/home/page.tsx /Users/Shared/a a banana on dev\r\n\x1b[31mred",
    ],
)
def test_what_stays(text):
    assert cleaned(text) == text


def visit_every_tab(page):
    expect(page.locator("h1")).to_have_text("The earlytitle")
    for tab in ("Dashboard", "Simulation", "Inspector", "Discussion"):
        page.locator(".tabs").get_by_role("link", name=tab).click()
        expect(page.locator(".tabs [aria-current]")).to_have_text(tab)
    page.locator('a[href*="-agent-"]').first.click()
    expect(page.locator("h1")).to_have_text("Find the earlytask.")
    page.locator(".tabs").get_by_role("link", name="Inspector").click()
    expect(page).to_have_url(re.compile("inspect=events"))
    page.reload()
    expect(page.locator(".tabs [aria-current]")).to_have_text("Inspector")
    expect(page.locator("h1")).to_have_text("Find the earlytask.")


def test_the_file_opens_alone(team, work, page, monkeypatch):
    monkeypatch.setattr("cca_site.site.single_files.session_file._FILE_SIZE", 50_000)  # as a long session's is packed
    file = shared(team)[0].rename(team.home / "any name #1.html")
    requested = set()
    page.on("request", lambda request: requested.add(request.url.partition("?")[0]))
    page.goto(file.as_uri())
    visit_every_tab(page)
    assert {url for url in requested if not url.startswith("data:")} == {file.as_uri()}


def test_a_link_whose_host_was_removed_does_no_harm(team, page):
    team.session("Where is it?").reply("On [the dashboard](http://10.1.2.3/a).")
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(shared(team)[0].as_uri())
    page.locator('a[href*="address"]').last.dispatch_event("contextmenu")
    assert errors == []


def test_an_encrypted_file_has_a_passphrase_of_its_own(team, work, page, monkeypatch):
    monkeypatch.setenv("CCA_PASSPHRASE", "plum kettle orbit sandal")
    file, text, report = shared(team, "--encrypt")
    assert "earlytitle" not in text and work.id not in text
    page.goto(file.as_uri())
    page.get_by_label("Passphrase").fill("plum kettle orbit sandal")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("That is not")
    page.get_by_label("Passphrase").fill(re.search(r"passphrase is (\w+)", report)[1])
    page.keyboard.press("Enter")
    visit_every_tab(page)
    page.get_by_role("button", name="Lock").click()
    expect(page.locator("h1")).to_have_text("This file is encrypted")


def test_a_range_keeps_only_the_hooks_of_its_tools():
    hooks = [Event("system", name, "Said.", subtype="hook", fields={"event": name}) for name in ("PreToolUse", "Stop")]
    session = Session(source="claude", id="1", events=[Event("prompt", "p", "One."), *hooks])
    assert [event.text for event in of_turns(session, 1, 1).events] == ["One.", "Said.", "[left out]"]


@pytest.mark.parametrize("board", ["tasks", "cron"])
def test_a_range_drops_notes_of_tasks_and_jobs_that_other_turns_may_have_made(board):
    note = Event("system", "n", "Changed", subtype="info", fields={board: [{"id": "1", "description": "Earlier work"}]})
    session = Session(source="dsh", id="1", events=[Event("prompt", "p", "One."), note])
    assert of_turns(session, 1, 1).events[1].fields is None


def test_the_images_of_every_thread_are_left_out():
    def thread(**more):
        return Session(
            source="claude", id="1", events=[Event("prompt", "p", images=[Image("image/png", "AAAA")])], **more
        )

    session = thread(subagents=[thread()])
    assert drop_images(session) == 2
    assert [one.events[0].images for one in session.threads] == [[Image("image/png")]] * 2
