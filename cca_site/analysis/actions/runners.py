"""Knows the common test runners: which commands start one, and how their output tells a pass from a failure."""

import posixpath
import re

_MOST_WORDS = 60  # of a command that are looked at; a runner is named near its start
# Commands that only start another: each with any subcommand, options and operands that come before that one.
_LAUNCHER = re.compile(
    r"""(?x)
    (?: time | env | nice | sudo | command | exec | xvfb-run | npx | bunx | uvx | dotenv | cross-env | c8 | nyc | php
      | rtk(?:[ ](?:test|proxy))? | g?timeout (?:[ ]-\S+)* [ ]\S+ | (?:ba|z)?sh | python[\d.]* | py | pypy3?
      | (?:uv|poetry|pdm|hatch|pipenv|pipx|rye|pixi|conda|coverage)[ ]run
      | (?:bundle|pnpm|npm|yarn|mise|asdf)[ ](?:exec|dlx|x)
      | (?:docker|podman)(?:[ -]compose)?[ ](?:exec|run) (?:[ ]-\S+)* [ ]\S+
    )
    (?: [ ] (?: \w+=\S* | (?:--(?:with|extra|group|python|project|directory|package)|-[npuWX])[ ]\S+ | -\S+ ) ){0,9} [ ]
    """
)
_TASK = r"(?:[\w:-]*[:-])?(?:tests?|specs?|e2e)(?:[:_-][\w:-]+)?"  # such as test, test:unit and integration-test
_OPTIONS = r"(?:[ ](?:(?:--filter|--prefix|--dir|--cwd|--workspace|workspace|-[CFwfj])[ ]\S+|[-+]\S+|\w+=\S*)){0,6}"
_RUNNER = re.compile(
    rf"""(?x)
    (?: (?:(?:pnpm|yarn|bun){_OPTIONS}[ ])?
        (?: jest | vitest | mocha | ava | jasmine | karma[ ]start | playwright[ ]test | cypress[ ]run )
      | pytest | py\.test | unittest | nose2 | tox | nox | behave | rspec | cucumber | phpunit | pest | paratest | ctest
      | gotestsum | ginkgo | bats | prove | busted | Invoke-Pester | (?:run[_-]?)?tests?\.sh | run[_-]?tests?\.py
      | (?:npm|pnpm|yarn|bun|mise|task|turbo|hatch|just|rake|composer|deno|lerna|pdm|poe)
        {_OPTIONS} (?:[ ](?:run|run-script|task))? {_OPTIONS} [ ]{_TASK}
      | npm[ ]t
      | (?:cargo|go|dotnet|swift|mix|flutter|dart|bazel(?:isk)?|rails|manage\.py|django-admin|artisan|stack|cabal|lein
          |zig(?:[ ]build)?|meson|forge|ng|nx|gleam|dune|terraform) {_OPTIONS} [ ](?:run)?test
      | cargo{_OPTIONS}[ ]nextest[ ]run | crystal[ ]spec | rebar3[ ](?:eunit|ct)
      | (?:node|tsx){_OPTIONS}[ ]--test
      | g?make (?:[ ]\S+)*? [ ](?:{_TASK}|check)
      | (?:mvnw?|gradlew?|sbt|xcodebuild|mill) (?:\.bat|\.cmd)? (?:[ ]\S+)*?
        [ ](?:[\w:.-]*[:.])?(?:test\w*|\w+Test|verify)
      | scripts?/test
    ) (?:[ ]|$)
    """
)
_RUNS_NOTHING = re.compile(
    r"""(?x)
      [ ] (?: --(?:version|help|collect-only|co|no-run|list|list-tests|listTests|dry-run|fixtures|showConfig)
            | -h | --setup-plan | -DskipTests | -Dmaven\.test\.skip ) (?:[ =]|$)
    | ^go[ ].*[ ](?: -c | -list | -run[ =](?:\^\$|NONE)(?!.*-bench) ) (?:[ =]|$)
    | ^(?:g?make[ ](?:.*[ ])?-n | ctest.*[ ]-N | tox.*[ ](?:-l|--notest) | nox.*[ ]-l | vitest[ ]list) (?:[ ]|$)
    | ^gradlew?.*[ ]-x[ ]test\b | ^(?:tox[ ]-e|nox[ ]-s)[ ]?(?:lint|docs|fmt|format|mypy|type\w*)$
    | ^\S+[ ](?:run[ ])?(?:build|lint|clean|compile|install|setup|typecheck)[:-]\S+$ | [ ]test(?:Classes|-compile)$
    """
)
_LINE = r"^(?:\[[\w:.-]+\][ ]|\S+:test\S*:[ ])?[ \t]*"  # a task runner may put its task's name before each line
FAILED = re.compile(
    rf"""(?mx)
      {_LINE}
      (?: (?:---[ ])?FAIL(?:ED|URES!)?(?![\w-]) | not[ ]ok[ ](?!.*\#[ ](?:TODO|SKIP))
        | (?:\#|ℹ)[ ]fail[ ][1-9] | \(fail\)[ ]
        | [1-9]\d*[ ](?:fail|failing|failed)\b | Failed! | panic:[ ]test[ ]timed[ ]out
        | (?:=+|Tests?:?|Test[ ](?:Files|Suites):?|Summary|DONE)[ ].*\b[1-9]\d*[ ](?:failed|failures?|errors?)\b )
    | \b[1-9]\d*[ ](?:failed|errors?)(?:,[ ]\d+[ ]\w+)*[ ]in[ ][\d.]+m?s
    | \b\d+[ ](?:examples?|tests?|specs?|assertions),[ ](?:[1-9]\d*[ ]failures?|0[ ]failures,[ ][1-9]\d*[ ]errors?)
    | Tests[ ]run:.*(?:Failures|Errors):[ ][1-9] | test[ ]result:[ ]FAILED | \*\*[ ]TEST[ ]FAILED
    | \b[1-9]\d*[ ]tests?[ ]failed | Some[ ]tests[ ]failed | with[ ][1-9]\d*[ ]failures?
    | ^error:[ ](?:test[ ]failed|script[ ]"test[\w:-]*"[ ]exited) | ^npm[ ]ERR![ ]Test[ ]failed
    | ^g?make.*\*\*\*[ ]\[(?:.*[ ])?test[\w-]*\][ ]Error | ^\[test[\w:-]*\][ ]ERROR | ^>[ ]Task[ ]\S*:test\w*[ ]FAILED
    """
)
# A failure that a step before the tests prints just as well.
BUILD_FAILED = re.compile(r"BUILD FAIL|could not compile .*test")
_CHECK = r"(?:lint|fmt|format|vet|typecheck|mypy|clippy|checkstyle|spotless|ktlint|detekt)[\w:-]*"
# How make, mise and Gradle say that a check failed, which stops the tasks after it.
CHECK_FAILED = re.compile(
    rf"(?m)^g?make.*\*\*\* \[(?:.* )?{_CHECK}\] Error|^\[{_CHECK}\] ERROR|^> Task \S*:{_CHECK} FAILED"
)
PASSED = re.compile(
    r"""(?mx)
      \b[1-9]\d*[ ](?:passed|passing)\b | \b0[ ]failures\b | ^OK\b | ^(?:\[[\w:.-]+\][ ])?(?:ok\s|PASS\b|---[ ]PASS)
    | test[ ]result:[ ]ok | ^(?:\#|ℹ)[ ]fail[ ]0 | ^[ ]*0[ ]fail$ | BUILD[ ]SUCCESS | ^Passed! | \*\*[ ]TEST[ ]SUCCEEDED
    | (?:All|100%)[ ]tests[ ]passed | ^DONE[ ][1-9]\d*[ ]tests | Failures:[ ]0,[ ]Errors:[ ]0
    """
)
# Output that only a runner which has started prints, or a task runner as it starts the tests.
STARTED = re.compile(r"(?m)test session starts|^=== RUN|^running \d+ tests?|^\[test[\w:-]*\] |^> \S+ test|^ *RUNS? ")
# A quick first test, for a command in lower case.
MAY_RUN_TESTS = re.compile(
    r"test|spec|e2e|jest|mocha|[tn]ox|unit|pest|check|verify|ava\b|jasmine|karma|cypress|nose2|behave|cucumber"
    r"|ginkgo|bats|prove|busted|rebar3|npm t\b"
)


def runs_tests(words: list[str]) -> bool:
    """Whether a simple command runs tests. One that only lists or compiles them does not."""
    line = " ".join(word.replace(" ", "_") for word in words[:_MOST_WORDS])
    while True:
        program, space, arguments = line.partition(" ")
        if not program.removeprefix("./").startswith(("script/test", "scripts/test")):
            program = posixpath.basename(program.replace("\\", "/")).removesuffix(".exe")
        line = program.removeprefix("./") + space + arguments
        if _RUNNER.match(line):
            return not _RUNS_NOTHING.search(line)
        launcher = _LAUNCHER.match(line)
        if launcher is None:
            return False
        line = line[launcher.end() :]
