"""The theme's templates are compiled in our own way, and must print what Jinja would."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup, escape
from msgspec.structs import replace

from cca_site.site import compiler, render, session, theme
from tests.site import sample

TEXTS = st.text("a1<>&'\" \n\x1b\x00\u202eé")


def overridden(folder):
    return replace(sample.site(), theme=theme.Theme(custom_dir=str(folder)))


@given(TEXTS | TEXTS.map(Markup) | st.integers() | st.floats() | st.booleans() | st.none() | st.lists(TEXTS))
def test_a_value_is_printed_as_jinja_would(value):
    assert compiler.to_html(value) == escape(compiler.without_controls(value))


def test_a_copy_of_the_theme_which_jinja_compiles_gives_the_same_pages(tmp_path):
    shutil.copytree(theme.folder() / "cca", tmp_path / "cca")
    ours = session.render(sample.everything(), sample.site())
    assert len(ours) > 4 and session.render(sample.everything(), overridden(tmp_path)) == ours


def test_a_users_template_keeps_jinjas_rules_and_can_call_our_macros(tmp_path):
    (tmp_path / "mine.html").write_text(
        '{% import "cca/partials/figures.html" as figures %}'
        "{% call figures.panel(view.title, aside=view.other | default('<none>')) %}{{ view.body }}{% endcall %}"
    )
    page = render.page(overridden(tmp_path), "mine.html", "mine.html", {"title": "<i>", "body": "a\x07b"})
    assert b'<section class=""><header><h2>&lt;i&gt;</h2>&lt;none&gt;</header>ab</section>' in page.content


@pytest.mark.parametrize("call", ["percent(1, 2, 3)", "percent(1, hole=2)"])
def test_a_wrong_call_of_our_macro_names_the_users_line(tmp_path, call):
    (tmp_path / "mine.html").write_text(f'{{% from "cca/partials/figures.html" import percent %}}\n{{{{ {call} }}}}')
    with pytest.raises(render.OverrideError, match=r"mine\.html, line 2"):
        render.page(overridden(tmp_path), "mine.html", "mine.html", None)
