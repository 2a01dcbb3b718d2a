import pyromark
import pytest

from cca_site.support import markdown


@pytest.mark.parametrize("text", ["plain", "```\n<b>", "````\n<b>", "a `````` b\n``````\n<b>"])
def test_no_text_leaves_its_fence(text):
    html = pyromark.html(markdown.fenced(text, "py"))
    assert html == f'<pre><code class="language-py">{text.replace("<b>", "&lt;b&gt;")}\n</code></pre>\n'


def test_every_line_of_a_quote_is_marked():
    assert markdown.quoted("\none \r\n\ntwo\u2028three\n") == ">\n> one\n>\n> two\n> three"
    assert markdown.quoted("") == ""
