import pytest

from cca_site.support import mkdocs_yaml
from cca_site.support.errors import CcaError


def test_a_file_is_laid_over_the_one_that_it_inherits(tmp_path):
    (tmp_path / "base.yml").write_text("plugins: {cca: {user: a, redact: {patterns: {pin: x}}}}\nnav: [a]")
    (tmp_path / "mkdocs.yml").write_text("INHERIT: base.yml\nplugins: {cca: {user: b}}\nnav: [b]")
    expected = {"plugins": {"cca": {"user": "b", "redact": {"patterns": {"pin": "x"}}}}, "nav": ["b"]}
    assert mkdocs_yaml.load(tmp_path / "mkdocs.yml") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [", "is not valid YAML"),
        ("released: 2026-02-30", "is not valid YAML"),
        ("- a", "must hold"),
        ("INHERIT: mkdocs.yml", "inherits from itself"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "mkdocs.yml").write_text(text)
    with pytest.raises(CcaError, match=f"mkdocs.yml {cause}"):
        mkdocs_yaml.load(tmp_path / "mkdocs.yml")
