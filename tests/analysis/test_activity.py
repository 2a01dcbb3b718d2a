import pytest

from cca_site.analysis.actions import verdicts
from cca_site.analysis.actions.activity import acted_on, gather, relative
from cca_site.analysis.threads.trace import trace_threads
from cca_site.model import Edit, Event
from cca_site.model.facts.checkouts import Checkout
from tests.analysis.sessions import Script


@pytest.mark.parametrize(
    ("path", "cwd", "expected"),
    [
        ("/shop/src/a.py", "/shop", "src/a.py"),
        ("/shop-admin/a.py", "/shop", "/shop-admin/a.py"),
        ("~/shop/a.py", "~/shop/", "a.py"),
        ("./a.py", "/shop", "a.py"),
        ("c:\\Shop\\src\\a.py", "C:\\shop", "src/a.py"),
        ("/a.py", None, "/a.py"),
    ],
)
def test_paths_are_relative_to_the_folder(path, cwd, expected):
    assert relative(path, cwd) == expected


@pytest.mark.parametrize(
    ("tool", "fields", "expected"),
    [
        ("Read", {"file_path": "/shop/a.py"}, "a.py"),
        ("Glob", {"pattern": "/shop/*.py"}, "*.py"),
        ("Grep", {"pattern": "./a"}, "./a"),
        ("Bash", {"command": "./run.sh"}, "./run.sh"),
        ("Bash", {"command": "/shop/run.sh"}, "/shop/run.sh"),
    ],
)
def test_only_a_path_is_made_relative(tool, fields, expected):
    assert acted_on("claude", Event("call", tool=tool, fields=fields), "/shop") == expected


def test_files_count_only_changes_that_were_made_and_kept():
    main = Script()
    child = main.spawn(None, "child")
    child.call("Edit", edits=[Edit("/shop/a.py", "update", "+x")], added=1, removed=0)
    patch = [Edit("a.py", "update", "-x\n+y"), Edit("b.py", "create", "1\n2\n3\n4\n")]
    main.call("Edit", after=5000, edits=patch, added=5, removed=1)
    main.call("Edit", edits=[Edit("failed.py", "create", "x")])
    main.call("Edit", edits=[Edit("rewound.py", "create", "x")], added=1, abandoned=True)
    main.session.subagents = [child.session]
    files = gather(main.session).files
    assert [(file.path, file.added, file.removed) for file in files] == [("b.py", 4, 0), ("a.py", 2, 1)]
    assert [change.agent for change in files[1].changes] == ["child", None]


def test_tools_and_commits():
    script = Script(commits=["abc1234def", "9999999"])
    first, second = script.call("Bash"), script.call("Bash")
    script.result(second, after=200, status="error")
    script.result(first, after=300, fields={"commit": "abc1234", "subject": "Fix"})
    script.call("Read")
    activity = gather(script.session)
    assert [(use.name, use.kind, use.calls, use.failures, use.latencies) for use in activity.tools] == [
        ("Bash", "shell", 2, 1, [500, 200]),
        ("Read", "read", 1, 0, []),
    ]
    assert [(commit.hash, commit.subject, commit.key) for commit in activity.commits] == [
        ("abc1234", "Fix", first.key),
        ("9999999", None, None),
    ]


def run(command, text="", status=None):
    script = Script()
    script.result(script.call("Bash", command), text=text, status=status)
    return gather(script.session).test


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q",
        "cd api && CI=1 uv run --extra dev python -m pytest tests/",
        "(source .venv/bin/activate && .venv/bin/pytest)",
        "npm run test:unit",
        "pnpm --filter web test",
        "npx vitest run",
        "cargo test --all",
        "./gradlew test",
        "mvn -q clean verify",
        "mise run test:ci",
        "python manage.py test",
        "timeout 60 go test -run TestCart ./...",
        "docker compose exec -T api pytest",
        "bash -lc 'cd web && yarn jest'",
        "make -j4 integration-test",
        "bundle exec rspec spec/cart_spec.rb",
        "php artisan test",
        "./gradlew :app:testDebugUnitTest",
        "xcodebuild -scheme Shop test",
        "dotnet test",
        "zig build test",
        "scripts/test -k cart",
    ],
)
def test_runners_are_recognised(command):
    assert (run(command).passed, run(command, status="error").passed) == (True, False)


@pytest.mark.parametrize(
    "command",
    [
        "pip install pytest",
        "cat pytest.ini",
        "pytest --collect-only",
        "git commit -m 'Fix; pytest passes'",
        "cat > run.sh <<'EOF'\npytest\nEOF",
        "test -f a.py",
        "go test -c ./cart",
        "go test -run '^$' ./...",
        "cargo test --no-run",
        "mvn verify -DskipTests",
        "npm run build:test",
        "tox -e lint",
        "cd /tmp/sample && pytest",
    ],
)
def test_mentions_are_not_runs(command):
    assert run(command) is None


@pytest.mark.parametrize(
    ("command", "text", "status", "passed"),
    [
        ("pytest 2>&1 | tail", "\x1b[31m1 failed\x1b[0m, 9 passed", None, False),
        ("pytest | tail", "10 passed, 1 xfailed", None, True),
        ("node --test | head", "ok 1 - adds\nnot ok 2 - subtracts", None, False),
        ("node --test | head", "ok 1 - adds\nnot ok 2 - divides # TODO", None, True),
        ("pytest | head -1", "collecting", None, None),
        ("pytest && ruff check", "10 passed\nE501", "error", True),
        ("pytest", "", "interrupted", None),
        ("go test ./... | cat", "--- FAIL: TestCart\n" + "ok  \tshop/tax\n" * 999, None, False),
        ("go test ./... | head -2", "ok  \tshop/a\nok  \tshop/b", None, None),
        ("bun test | tail", "log: 2 failed logins\n 7 pass\n 0 fail", None, True),
        ("npx jest || true", "Tests:       1 failed, 4 passed, 5 total", None, False),
        ("go test -v | grep PASS", "--- PASS: TestCart", None, None),
        ("go test -v | head -50 | grep PASS", "--- PASS: TestCart", None, None),
        ("go test ./... | head -50; git status | head -1", "ok  \tshop/a", None, True),
        ("go test ./... | head -50 && grep -rn TODO .", "ok  \tshop/a", None, True),
        ("go test ./... | grep -v FAIL", "ok  \tshop/a", None, None),
        ("go test ./... | grep -v 'no test files'", "ok  \tshop/a", None, True),
        ("go test ./... | grep -E 'ok|FAIL' | head", "ok  \tshop/a", None, True),
        ("pytest -q && echo done", "done", None, True),
        ("rspec | tail", "5 examples, 2 failures", None, False),
        ("mvn test | tail", "Tests run: 4, Failures: 0, Errors: 1", None, False),
        ("mvn test | tail -1", "[INFO] BUILD FAILURE", None, False),
        ("cargo test | tail -1", "error: test failed, to rerun pass `--lib`", None, False),
        ("make test | tail -1", "make: *** [Makefile:2: test] Error 1", None, False),
        ("./gradlew lint && ./gradlew test", "> Task :app:test FAILED\nBUILD FAILED", "error", False),
        ("make lint && pytest", "1 failed in 0.2s", "error", False),
    ],
)
def test_a_hidden_exit_status_is_read_from_the_output(command, text, status, passed):
    assert run(command, text, status).passed is passed


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("make lint && pytest", "cart.py:3: F401\nmake: *** [lint] Error 1"),
        ("make lint test", "cart.py:3: F401\nmake: *** [Makefile:4: lint] Error 1"),
        ("./gradlew lint test", "> Task :app:lintDebug FAILED\nBUILD FAILED in 2s"),
        ("cargo clippy && cargo test", "error: could not compile `cart` (lib test)"),
        ("cd gone && pytest", "bash: cd: gone: No such file or directory"),
        ("pytest", "bash: pytest: command not found"),
        ("pytest", "<tool_use_error>Sibling tool call errored</tool_use_error>"),
    ],
)
def test_tests_that_never_started_are_no_run(command, text):
    assert run(command, text, "error") is None


def test_a_run_in_the_background_ends_when_a_later_call_says_so():
    script = Script()
    script.result(script.call("Bash", "pytest"), text="Command running in background with ID: b12")
    assert gather(script.session).test.passed is None
    script.result(script.call("TaskOutput", fields={"task_id": "b12"}), text="<exit_code>1</exit_code>")
    assert gather(script.session).test.passed is False


def test_the_last_run_knows_of_later_edits():
    script = Script()
    script.result(script.call("Bash", "pytest a"), status="error")
    script.result(script.call("Bash", "pytest b"))
    script.result(script.call("Bash", "pytest c"), status="rejected")
    assert (gather(script.session).test.command, gather(script.session).test.stale) == ("pytest b", False)
    script.call("Write", edits=[Edit("/tmp/notes.md", "create", "x")], added=1)
    assert not gather(script.session).test.stale
    script.call("Edit", edits=[Edit("a.py", "create", "x")], added=1)
    assert gather(script.session).test.stale


def test_a_command_that_edits_and_runs_tests_outdates_earlier_runs_but_not_its_own():
    script = Script()
    script.result(script.call("Bash", "pytest a"))
    script.result(script.call("Bash", "echo x > a.py && pytest b", edits=[Edit("a.py", "create", "x")], added=1))
    assert [run.stale for run in verdicts.all_test_runs(script.session)] == [True, False]


def test_the_last_run_alone_is_the_last_of_all_and_a_subagents_edit_makes_it_stale():
    script = Script()
    script.result(script.call("Bash", "pytest a"))
    helper = script.spawn(None, "helper")
    helper.result(helper.call("Bash", "pytest b", after=60_000), status="error")
    helper.call("Bash", "ls")
    script.call("Edit", after=120_000, edits=[Edit("a.py", "create", "x")], added=1)
    script.session.subagents.append(helper.session)
    last = verdicts.last_test_run(trace_threads(script.session), Checkout(script.session))
    assert (last.command, last.passed, last.stale) == ("pytest b", False, True)
    assert last == verdicts.all_test_runs(script.session)[-1]


@pytest.mark.parametrize("cause", ["Sibling tool call errored", "Cancelled: parallel tool call Bash(ls) errored"])
def test_a_call_cancelled_by_anothers_failure_is_no_failure_of_its_tool(cause):
    script = Script()
    script.result(script.call("Bash", "ls gone"), text="No such file", status="error")
    script.result(script.call("Read"), text=f"<tool_use_error>{cause}</tool_use_error>", status="error")
    assert {use.name: use.failures for use in gather(script.session).tools} == {"Bash": 1, "Read": 0}
