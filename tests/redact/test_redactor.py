import json
import pickle
import random
import string

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.model import Edit, Event, Image, Session
from cca_site.redact import Redactor, SecretSpan
from cca_site.support.errors import CcaError
from cca_site.workspace.settings import Redaction
from tests.redact import planted

DEFAULT = Redactor(Redaction(), "/home/dev")
TOKEN = planted.draw(planted.TOKENS["github-token"], random.Random(0))
OTHER = planted.draw(planted.TOKENS["github-token"], random.Random(1))
MARK = "[REDACTED:github-token]"
KEY = planted.key_lines(random.Random(0))
SAMPLES = list(planted.samples(random.Random(0)))
ORDINARY = [
    "t.token=function(e,t){if(!t.tagName)return 1}",
    "secret: Uint8Array",
    "password: base64",
    "showPassword: 'Show'",
    "password = r'^(?=.*[A-Z])(?=.*[0-9])[^ ]{8,64}$'",
    'api_key = f"{a}:{b}/{c}-{d}+{e}_v2.{f}"',
    "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "id = '479c0b78-1c2d-4e3f-8a9b-0c1d2e3f4a5b'",
    '"integrity": "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg=="',
    "password = getpass()",
    'password = input("Password: ") + read("x")',
    "password = self.password",
    "login(password=password, token=access_token)",
    "def login(password: str, api_key: Optional[str] = None):",
    "  password: string;",
    "  password: string",
    "  password: hashed,",
    "private_key: ed25519.Ed25519PrivateKey,",
    "max_tokens=4096",
    "MAX_TOKEN=4096",
    'token = "IDENTIFIER"',
    'API_KEY = os.environ["API_KEY"]',
    "const token = process.env.GITHUB_TOKEN",
    "TOKEN=$(gh auth token)",
    "DB_PASSWORD=${DB_PASSWORD}",
    "DB_PASSWORD=$SECRET",
    "DB_PASSWORD=\nDB_HOST=localhost",
    "token: ${{ secrets.NPM_TOKEN }}",
    "API_KEY=your_api_key_here",
    "API_KEY=<your key>",
    'password = "********"',
    '"password": "Enter your password"',
    'PASSWORD_FIELD = "new_password"',
    'cache_key = "9f86d081884c7d659a2feaa0c55ad015"',
    "PWD=/srv/shop",
    "ghp_" + "x" * 36,
    "postgres://user:password@localhost/db",
    "postgres://dev:${PASSWORD}@localhost/db",
    "http://localhost:8080/@scope/name",
    "Authorization: Bearer $TOKEN",
    'headers = {"Authorization": f"Bearer {token}"}',
    "docker run --user 1000:1000 shop",
    "pass --token followed by its value",
    "The password is required.",
    "risk-assessment-for-the-coupon-service-and-its-friends",
    "-----BEGIN CERTIFICATE-----\n" + "\n".join(KEY[1:-1]) + "\n-----END CERTIFICATE-----",
    f'if line.startswith("{KEY[0]}"):\n    return load_pem_private_key(line)',
]


def session(*events, **facts):
    return Session(source="claude", id="s", events=list(events), **facts)


@pytest.mark.parametrize(("label", "text", "secret"), SAMPLES, ids=[sample[0] for sample in SAMPLES])
def test_a_secret_is_removed_once_from_every_place(label, text, secret):
    for place, holder in planted.sessions(text):
        assert planted.survives(secret, holder)
        removed = DEFAULT.session(holder)
        assert not planted.survives(secret, holder), place
        assert sum(removed.values()) == 1, place
        assert label not in planted.TOKENS or removed == {label: 1}
        before = msgspec.json.encode(holder)
        assert DEFAULT.session(holder) == {}
        assert msgspec.json.encode(holder) == before


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_code_stays(text):
    assert DEFAULT.text(text) == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("postgres://dev:@@db/shop", "postgres://dev:[REDACTED:url-password]@db/shop"),
        ('{"password": "@", "a": 1}', '{"password": "[REDACTED:secret]", "a": 1}'),
        ("DB_PASSWORD=@\r\nA=1", "DB_PASSWORD=[REDACTED:secret]\r\nA=1"),
        ("Password=@;User Id=dev", "Password=[REDACTED:secret];User Id=dev"),
    ],
)
def test_only_the_value_goes(before, after):
    assert DEFAULT.text(before.replace("@", "kiwi" + "4821", 1)) == after


@pytest.mark.parametrize(
    ("form", "alphabet", "length"),
    [
        ("SECRET_KEY = '%s'", string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", 50),
        ("SECRET_KEY=%s", string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", 50),
        ("define('AUTH_KEY', '%s');", string.ascii_letters + string.digits + "!@#$%^&*()-_ []{}<>~`+=,.;:/?|", 64),
        ("set -gx API_TOKEN %s", string.ascii_letters + string.digits, 32),
    ],
)
def test_keys_as_frameworks_generate_them(form, alphabet, length):
    chance = random.Random(1)
    texts = [form % "".join(chance.choices(alphabet, k=length)) for _ in range(200)]
    assert sum(DEFAULT.text(text) != form % "[REDACTED:secret]" for text in texts) <= 4


def test_findings_count_characters():
    assert DEFAULT.find(f"é🙂 {TOKEN} ü {OTHER}") == [
        SecretSpan("github-token", 3, 43),
        SecretSpan("github-token", 46, 86),
    ]


def test_colour_codes_do_not_hide_a_token():
    assert DEFAULT.text(f"\x1b[31m{TOKEN[:4]}\x1b[m\x1b[K{TOKEN[4:]}\x1b[0m ok") == f"\x1b[31m{MARK}\x1b[0m ok"


def test_a_diff_keeps_its_signs_and_lines():
    edit = Edit("a", "update", "\n".join(["@@ -1,9 +1,9 @@", *(sign + line for sign in "-+ " for line in KEY)]))
    assert DEFAULT.session(session(Event("call", edits=[edit]))) == {"private-key": 3}
    lines = [KEY[0], *["[REDACTED:private-key]"] * (len(KEY) - 2), KEY[-1]]
    assert edit.text.split("\n") == ["@@ -1,9 +1,9 @@", *(sign + line for sign in "-+ " for line in lines)]


@pytest.mark.parametrize("start", ["MIIEow" + "IBAAKC", "b3BlbnNzaC1r" + "ZXktdjE", "MHcCAQ" + "EEI"])
@pytest.mark.parametrize("between", ["\n", "\r\n", "\\n", "\n+", "\n    ", "\n    12\t"])
@pytest.mark.parametrize("last", [KEY[2], "q7Zw0g==", "k3vd81hx0pqm2Zr7c5ty"], ids=["full", "short", "few capitals"])
def test_a_key_without_its_begin_and_end_lines_is_known_by_its_start(start, between, last):
    key = [start + KEY[1][len(start) :], KEY[3], last]
    text = between.join(["Here:", *key, "That is all."])
    assert DEFAULT.text(text) == between.join(["Here:", *["[REDACTED:private-key]"] * 3, "That is all."])


@pytest.mark.parametrize("between", ["\n+", " "], ids=["a line starts with a plus", "joined by echo"])
def test_the_last_line_of_such_a_key_goes_whatever_is_before_it(between):
    text = "MHcCAQ" + "EEI" + KEY[1][9:] + between + KEY[2][1:] + between[0] + "q7Zw0g=="
    assert "q7Zw0g" not in DEFAULT.text(text)


@pytest.mark.parametrize("rest", [[], [KEY[2], KEY[3][:40]], [KEY[2][:-1] + "="]])
def test_a_word_after_the_end_of_such_a_key_stays(rest):
    key = ["MC4CAQAw" + "BQYDK2V" + KEY[1][15:], *rest]
    assert DEFAULT.text("\n".join([*key, "done"])) == "[REDACTED:private-key]\n" * len(key) + "done"


def test_such_a_key_is_one_finding_with_its_begin_and_end_lines_too():
    key = [KEY[0], "MIIEow" + "IBAAKC" + KEY[1][12:], *KEY[2:-2], "q7Zw0g==", KEY[-1]]
    event = Event("result", text="\n".join(key))
    assert DEFAULT.session(session(event)) == {"private-key": 1}
    assert event.text.split("\n") == [KEY[0], *["[REDACTED:private-key]"] * (len(key) - 2), KEY[-1]]


def test_a_line_of_a_key_with_few_capitals_goes_too():
    line = "abcdefghijklmnoP" * 4
    assert line not in DEFAULT.text("\n".join([KEY[0], line, KEY[1]]))


def test_a_pattern_over_several_lines_keeps_a_diff_whole():
    edit = Edit("a", "update", "@@\n+BEGIN\n-a\n+END\n b")
    Redactor(Redaction({"block": "(?s)BEGIN.*END"}), None).session(session(Event("call", edits=[edit])))
    assert edit.text == "@@\n+[REDACTED:block]\n-[REDACTED:block]\n+[REDACTED:block]\n b"


def test_a_field_is_judged_by_its_name():
    word = "kiwi" + "4821"
    fields = {"db": [{"password": word, "user": "dev"}], "env": {"name": "DB_PASSWORD", "value": word}, "max_tokens": 9}
    event = Event("call", fields=fields | {"headers": {"Authorization": f"Bearer {word}"}, "passcode": 482193})
    assert DEFAULT.session(session(event)) == {"secret": 3, "authorization": 1}
    assert event.fields == {
        "db": [{"password": "[REDACTED:secret]", "user": "dev"}],
        "env": {"name": "DB_PASSWORD", "value": "[REDACTED:secret]"},
        "max_tokens": 9,
        "headers": {"Authorization": "Bearer [REDACTED:authorization]"},
        "passcode": "[REDACTED:secret]",
    }


def test_fields_whose_names_are_secrets_keep_their_values():
    event = Event("call", fields={TOKEN: 1, OTHER: 2})
    DEFAULT.session(session(event))
    assert event.fields == {MARK: 1, f"{MARK} 1": 2}


def test_names_and_paths_are_covered_and_images_are_not():
    event = Event("call", tool=TOKEN, mode=TOKEN, branch=TOKEN, edits=[Edit(TOKEN, "create")])
    event.images = [Image("image/png", TOKEN)]
    assert DEFAULT.session(session(event, cwd=TOKEN, branch=TOKEN, role=TOKEN)) == {"github-token": 7}
    assert event.images[0].data == TOKEN


@pytest.mark.parametrize(
    ("folder", "before", "after"),
    [
        ("/home/dev", "cd /home/dev/shop; ls /home/dev.", "cd ~/shop; ls ~."),
        ("/home/dev", "/home/dev2 /home/dev-ops /srv/home/dev", "/home/dev2 /home/dev-ops /srv/home/dev"),
        ("/home/dev", r'"a\n/home/dev/x" "\/home\/dev\/x" 在/home/dev', r'"a\n~/x" "~\/x" 在~'),
        ("/home/dev", "/home/dev/.claude/projects/-home-dev-shop", "~/.claude/projects/~-shop"),
        ("/srv/people/dev", "-I/srv/people/dev/include", "-I~/include"),
        ("/root", "/root/a </root> --root-dir ${A}/root p/-root-shop", "~/a </root> --root-dir ${A}/root p/~-shop"),
        ("C:\\Users\\dev", r"C:\Users\dev\a c:/users/dev/a C:\\Users\\dev\\a", r"~\a ~/a ~\\a"),
        ("C:\\Users\\dev", "/c/Users/dev/a C--Users-dev-shop", "~/a ~-shop"),
        ("E:\\dev", r"E:\dev\a e:/dev/a", r"~\a ~/a"),
        ("/", "/a/b", "/a/b"),
        ("C:\\", r"C:\Users\a", r"C:\Users\a"),
    ],
)
def test_the_home_folder_is_shortened(folder, before, after):
    assert Redactor(Redaction(), folder).text(before) == after


@pytest.mark.parametrize("folder", ["/home/api-dev", "/Users/api-dev", "D:\\Users\\api dev"])
def test_so_is_the_one_that_the_session_ran_in(folder):
    holder = session(Event("reply", text=f"{folder}/a /home/dev/b /home/reviewer"), cwd=f"{folder}/shop")
    assert DEFAULT.session(holder) == {}
    assert (holder.cwd, holder.events[0].text) == ("~/shop", "~/a ~/b /home/reviewer")


def test_settings_add_patterns_and_allow_values():
    redactor = Redactor(
        Redaction({"ticket": r"é-\d+", "pin": r"pin (?P<secret>\d+)", "caps": "[A-Z]{8}"}, [OTHER]), None
    )
    done = redactor.text(f"é-12 pin 34 {TOKEN} {OTHER}")
    assert done == redactor.text(done) == f"[REDACTED:ticket] pin [REDACTED:pin] {MARK} {OTHER}"


@pytest.mark.parametrize(("name", "pattern"), [("open", "("), ("ahead", "a(?=b)"), ("empty", "a*"), ("a b", "a")])
def test_a_bad_pattern_is_named(name, pattern):
    with pytest.raises(CcaError, match=name):
        Redactor(Redaction({name: pattern}), None).check()


def test_a_text_of_many_secrets_loses_them_all():
    long = planted.draw("eyJ<u30>.eyJ<u9000>.<u43>", random.Random(0))
    short = planted.draw(planted.TOKENS["jwt"], random.Random(0))
    text = f"{short} " * 400 + " " * 20_000 + f"{long} {short}"
    assert DEFAULT.text(text).split() == ["[REDACTED:jwt]"] * 402


def test_it_pickles_after_use_and_its_fingerprint_follows_the_settings():
    DEFAULT.text(TOKEN)
    copy = pickle.loads(pickle.dumps(DEFAULT))
    assert (copy.text(TOKEN), copy.fingerprint) == (MARK, DEFAULT.fingerprint)
    others = [Redactor(settings, "/home/dev") for settings in (Redaction({"a": "a"}), Redaction(allow=["a"]))]
    assert len({redactor.fingerprint for redactor in (DEFAULT, *others)}) == 3


PIECES = [text for _, text, _ in SAMPLES] + ORDINARY + ["/home/dev", "\x1b[0m", MARK, *"\n\n\n  \"'`=:é\\"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join), st.booleans())
def test_redaction_is_idempotent_and_keeps_lines(text, as_json):
    text = json.dumps(text) if as_json else text
    done = DEFAULT.text(text)
    assert DEFAULT.text(done) == done
    assert DEFAULT.find(done) == []
    assert done.count("\n") == text.count("\n")


def test_a_text_that_was_harmless_by_itself_is_still_judged_by_its_field_and_session():
    assert DEFAULT.text("swordfish") == "swordfish"
    assert DEFAULT.kinds({"password": "swordfish"}) == ["secret"]
    assert DEFAULT.text("see /home/mia/a") == "see /home/mia/a"
    hers = Session(source="claude", id="s", cwd="/home/mia/shop", title="see /home/mia/a")
    DEFAULT.session(hers)
    assert hers.title == "see ~/a"


def test_a_value_that_one_redactor_allows_is_still_removed_by_another():
    assert Redactor(Redaction(allow=(TOKEN,)), "/home/dev").text(TOKEN) == TOKEN
    assert DEFAULT.text(TOKEN) == MARK


def test_half_a_character_beside_the_home_folder_is_no_error():
    assert DEFAULT.text("the key \ud83d is in /home/dev/a") == "the key \ud83d is in ~/a"
