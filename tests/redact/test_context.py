"""Secrets that only the rest of the session gives away."""

import random

import msgspec
import pytest

from cca_site.model import Edit, Event
from cca_site.redact import Redactor
from cca_site.workspace.settings import Redaction
from tests.redact import planted
from tests.redact.test_redactor import DEFAULT, session

KEY = planted.draw("<l20>", random.Random(0))
HASH = planted.draw("<h40>", random.Random(0))
CHOSEN = "Maple" + "4821"
GONE = "[REDACTED:secret]"


def ran(command, output, tool="Bash"):
    call = Event("call", "c", tool=tool, fields={"command": command})
    holder = session(call, Event("result", "r", output, call="c"))
    DEFAULT.session(holder)
    return holder.events[1].text


def test_a_value_found_once_leaves_earlier_text_titles_edits_and_subagents():
    call = Event("call", fields={"command": f"./check -x{KEY}"}, edits=[Edit("a", "update", f"@@\n+{KEY}")])
    child = session(Event("result", text=f"DB_PASSWORD={KEY}"), title=f"Try {KEY}")
    holder = session(Event("prompt", text=f"Is {KEY} right?"), call, title=KEY, subagents=[child])
    assert DEFAULT.session(holder) == {"secret": 6}
    assert KEY.encode() not in msgspec.json.encode(holder)
    assert call.edits[0].text == f"@@\n+{GONE}"


def test_a_value_found_in_the_fresh_copy_leaves_the_stored_one():
    stored, cleaner = session(Event("reply", text=f"Tried {KEY}"), title=KEY), DEFAULT.cleaner()
    assert DEFAULT.session(stored) == {}
    cleaner.session(session(Event("result", text=f"API_KEY={KEY}")))
    assert cleaner.session(stored) == {"secret": 2}
    assert (stored.title, stored.events[0].text) == (GONE, f"Tried {GONE}")


@pytest.mark.parametrize(
    ("value", "repeat", "left"),
    [
        ("maple/4821", "x=maple%2F4821", f"x={GONE}"),
        ("maple4821", "maple48215 amaple4821 \\nmaple4821", f"maple48215 amaple4821 \\n{GONE}"),
        ("postgres", "psql postgres", "psql postgres"),
        ("ab12cd", "see ab12cd", "see ab12cd"),
    ],
)
def test_a_repeat_is_a_whole_value_that_is_neither_short_nor_a_word(value, repeat, left):
    holder = session(Event("result", text=f"DB_PASSWORD={value}"), Event("reply", text=repeat))
    DEFAULT.session(holder)
    assert [event.text for event in holder.events] == [f"DB_PASSWORD={GONE}", left]


def test_a_session_of_many_secrets_loses_every_repeat():
    rng = random.Random(0)
    keys = [planted.draw("<h32>", rng) for _ in range(300)]
    holder = session(
        Event("reply", text="\n".join(keys)), Event("result", text="".join(f"API_KEY={k}\n" for k in keys))
    )
    DEFAULT.session(holder)
    assert holder.events[0].text.split() == [GONE] * len(keys)


def test_an_allowed_value_stays_everywhere():
    holder = session(Event("result", text=f"DB_PASSWORD={KEY}"), title=KEY)
    assert Redactor(Redaction(allow=[KEY]), None).session(holder) == {}


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("printenv DEPLOY_TOKEN", HASH),
        ("gh auth token", KEY),
        ("echo $DB_PASSWORD", "swordfish"),
        ("kubectl get secret db -o jsonpath='{.data.pw}' | base64 -d", CHOSEN),
        ("openssl rand -hex 20", HASH),
    ],
)
def test_the_bare_output_of_a_command_that_names_a_secret_goes(command, output):
    assert ran(command, f"{output}\n") == f"{GONE}\n"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git log -1 --format=%H -- token.go", HASH),
        ("docker run -d -e DB_PASSWORD app", HASH),
        ("grep -rl password .", "src/login2024.py\nREADME.md"),
        ("printenv DB_PASSWORD || echo missing-value", "missing-value"),
        ("cat build-id", KEY),
        ("cat keys/site.crt", f"-----BEGIN CERTIFICATE-----\n{KEY}\n-----END CERTIFICATE-----"),
    ],
)
def test_other_bare_output_stays(command, output):
    assert ran(command, output) == output


def test_a_bare_secret_beside_a_certificate_goes():
    certificate = f"-----BEGIN CERTIFICATE-----\n{KEY}\n-----END CERTIFICATE-----\n"
    first, last = (planted.draw("<l20>", random.Random(seed)) for seed in (1, 2))
    output = ran("cat secrets/*", f"{first}\n{certificate}{last}\n{certificate}")
    assert output == f"{GONE}\n{certificate}{GONE}\n{certificate}"


def test_a_bare_answer_to_a_question_about_a_password_goes():
    holder = session(Event("reply", text="What is the database's password?"), Event("prompt", text=CHOSEN))
    assert DEFAULT.session(holder) == {"secret": 1}


@pytest.mark.parametrize(
    "table",
    [
        " id | api_key | sha\n----+----+----\n  1 | @ | #\n  2 |  | #\n  3 | @ | #\n(3 rows)",
        "| sha | Password |\n|---|---|\n| # | `@` |\n| # | @ |",
        "┌──┬──┐\n│ sha │ token │\n├──┼──┤\n│ # │ @ │\n│ # │ @ │",
        'name,sha,secret\r\n"Doe, J",#,@\r\n,#,"@"\r\n',
        "     1\tsha\tpassword\n     2\t#\t@\n     3\t#\t@",
        "SHA     ACCESS TOKEN   AGE\n#   @   3d\n#   @   4d",
        " api_key\n---------\n @\n @\n",
    ],
)
def test_only_the_cells_under_a_secrets_heading_go(table):
    table = table.replace("#", HASH)
    assert DEFAULT.text(table.replace("@", KEY)) == table.replace("@", GONE)


@pytest.mark.parametrize(
    "code",
    [
        "backupAuth := &githttp.BasicAuth{Username: name, Password: phrase}",
        "Auth: &ssh2.PublicKeys{User: user},",
        'write(file, "secret: "+sampleValue+"\\n")',
        "app.secret: Index=? Disk=?",
        'd="M211.401 150.069H177.472V138.391H199.581V11.6775H177.472Z"',
        "Fix the token refresh, see shop#1482",
        'e.key==="keyup"?Nh[t.keyCode]||"none":""',
    ],
)
def test_code_stays_whole(code):
    assert DEFAULT.text(code) == code
