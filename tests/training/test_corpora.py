import gzip
import io
import tarfile

import pytest

from headweight import HeadweightError
from headweight.base.settings import Settings
from headweight.evaluation.api import prepare_corpus
from training.corpora import load_articles
from training.corpora.livedoor import read_livedoor
from training.corpora.wikinews import prepare_article

PROSE = "鈴瀬 川 が 氾濫 し 、 汐見野 市 は 避難 指示 を 出し た。 " * 6
CITATIONS = (
    "汐見 ウェブ 『 鈴瀬 川 が 氾濫 、 避難 指示 』。 汐見 新聞 、 2024 年 6 月 9 日。 "
    "『 River floods in Shiomino 』。 Shiomi Times 、 2024 年 6 月 10 日。 『 河川 情報 』。 県 、 2023 年 12 月 1 日。"
)


def test_a_wikinews_row_is_split_into_its_body_and_its_citations():
    pointer = "ウィキペディア に 鈴瀬 川 に関する 記事 が あり ます。 "
    assert prepare_article(1, "市 に 避難 指示", PROSE + pointer + CITATIONS) == {
        "id": "wn0001",
        "headline": "市に避難指示",
        "body": "鈴瀬川が氾濫し、汐見野市は避難指示を出した。" * 6,
        "published": "2024-06-10",
        "split": "test",  # The SHA-1 of "1" starts with 0x35.
        "references": ["鈴瀬川が氾濫、避難指示"],
    }


@pytest.mark.parametrize(
    ("headline", "text"),
    [
        ("川 が あふれる", PROSE),
        ("川 が あふれる", PROSE + "『 河川 情報 』。 県 、 2023 年。"),
        ("川 が あふれる", "雨 だ。" + CITATIONS),
        ("鈴瀬 川 が 氾濫", PROSE + CITATIONS),
    ],
    ids=["no citation", "no date", "short body", "headline in the body"],
)
def test_an_unusable_wikinews_row_is_dropped(headline, text):
    assert prepare_article(1, headline, text) is None


def test_livedoor_gets_the_split_that_evaluate_would_assign(tmp_path):
    files = {
        f"text/peachy/peachy-{n}.txt": f"http://example.com/{n}\n2012-09-04T12:45:00+0900\n題\n雨{n}。\n"
        for n in range(10)
    }
    with tarfile.open(path := tmp_path / "livedoor.tar.gz", "w:gz") as archive:
        for name, text in (files | {"text/peachy/LICENSE.txt": "licence"}).items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    articles = list(read_livedoor(path))
    assert [(article["id"], article["body"]) for article in articles] == [
        (f"peachy-{n}", f"雨{n}。\n") for n in range(10)
    ]
    dataset = prepare_corpus([{"id": row["id"], "body": row["body"]} for row in articles], Settings(workers=1)).dataset
    assert [article["split"] == "train" for article in articles] == dataset.train.tolist()


def test_a_missing_or_different_corpus_is_refused(tmp_path):
    with pytest.raises(HeadweightError, match=r"wikinews-source\.tsv\.gz does not exist"):
        load_articles("wikinews", tmp_path)
    source = f"id\tarticle\theadline\n0\t{PROSE}{CITATIONS}\t川 が あふれる\n"
    (tmp_path / "wikinews-source.tsv.gz").write_bytes(gzip.compress(source.encode()))
    with pytest.raises(HeadweightError, match="not the release that the labels refer to: its 1 articles"):
        load_articles("wikinews", tmp_path)
