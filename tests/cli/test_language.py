import re
import subprocess
import sys
from pathlib import Path
from string import Formatter

import pytest

import headweight
from headweight.cli.language import load_catalog
from headweight.sample import SAMPLE


@pytest.mark.parametrize(
    ("locale", "arguments", "is_japanese"),
    [("ja_JP.UTF-8", [], True), ("C.UTF-8", ["--lang", "ja"], True), ("ja_JP.UTF-8", ["--lang", "en"], False)],
)
def test_the_option_or_else_the_locale_chooses_the_language(monkeypatch, locale, arguments, is_japanese):
    monkeypatch.setenv("LC_ALL", locale)
    command = [sys.executable, "-m", "headweight", "audit", SAMPLE, *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert ("38本のうち、要確認は" in process.stdout, "38行を読み込みました" in process.stderr) == (is_japanese,) * 2
    assert bool(re.search("risk|flagged|FLAG|body", process.stdout)) != is_japanese


def test_each_translation_is_of_a_template_in_the_source_and_has_its_placeholders():
    def count_placeholders(template):
        return len(re.findall("%[.1]*[srf]", template)) + sum(
            part[1] is not None for part in Formatter().parse(template)
        )

    source = "".join(path.read_text(encoding="utf-8") for path in Path(headweight.__file__).parent.rglob("*.py"))
    catalog = load_catalog()
    assert [english for english in catalog if english not in source] == []
    positional = [english for english in catalog if "{read" not in english]
    assert [
        english for english in positional if count_placeholders(english) != count_placeholders(catalog[english])
    ] == []
