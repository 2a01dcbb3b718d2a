"""What the person wanted."""

import pytest

from cca_site.analysis.actions import intent
from tests.analysis.sessions import Script


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("yes please", "approval"),
        ("yep, split it up. Are there tests to move too?", "approval"),
        ("do 1, 2 and 5", "approval"),
        ("I like option c", "approval"),
        ("yes" + " and" * 13, "approval"),
        ("yes" + " and" * 14, "request"),
        ("No, keep the old name.", "correction"),
        ("Don't touch the schema", "correction"),
        ("No problem. Add refunds next.", "request"),
        ("Nothing is shown at checkout.", "request"),
        ("Yes, and after that move every price into one table, with a test for each of the currencies.", "request"),
    ],
)
def test_a_prompt_is_known_by_its_opening(text, kind):
    script = Script()
    script.prompt("Totals are wrong.")
    reply = script.event("reply", text="Shall I round them?")
    script.prompt(text)
    last = intent.statements(script.session)[-1]
    assert (last.kind, last.about) == (kind, reply if kind == "approval" else None)


def test_what_follows_a_rejection_corrects_it_and_answers_are_kept():
    script = Script()
    script.prompt("Stop the double orders.")
    script.result(script.call("AskUserQuestion"), fields={"questions": [{"question": "Where?", "answer": "The API"}]})
    edit = script.call("Edit")
    script.result(edit, status="rejected")
    script.prompt("Use a unique index.")
    assert [(item.kind, item.text, item.about) for item in intent.statements(script.session)] == [
        ("request", "Stop the double orders.", None),
        ("answer", "Where? → The API", None),
        ("correction", "Use a unique index.", edit),
    ]
