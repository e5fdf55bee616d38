import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import fugashi
import pytest
import unidic_lite
from hypothesis import given
from hypothesis import strategies as st

from headweight import HeadweightError
from headweight.base.settings import TextSettings
from headweight.text import tokens
from headweight.text.lexicon import Lexicon, load_lexicon
from headweight.text.normalize import PIECE_LIMIT, normalize, split_into_pieces
from headweight.text.numbers import make_number_term, parse_quantity
from headweight.text.tagger import get_tagger
from headweight.text.terms import find_terms, terms_of


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("政府は高かった服を着て帰った", ["政府", "高い", "服", "着る", "帰る"]),
        ("安倍と阿部が東京でニュースを見た", ["安倍", "阿部", "東京", "ニュース", "見る"]),
        ("株価が上昇\0円安が進む", ["株価", "上昇", "円安", "進む"]),
        ("株価" + " " * 70_000 + "上昇した", ["株価", "上昇", "する"]),
        ("株価\ud800上昇", ["株価", "上昇"]),
        ("！？★😀", []),
        ("𠮷が上昇", ["𠮷", "上昇"]),  # two UTF-16 units, and 上 holds the byte of a line feed
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_terms_are_content_words_in_base_form(text, terms):
    assert terms_of(text) == terms


@pytest.mark.parametrize(
    ("variant", "clean"),
    [
        ("ＮＨＫ", "NHK"),
        ("ｶﾞｿﾘﾝ", "ガソリン"),
        (unicodedata.normalize("NFD", "ガソリン"), "ガソリン"),
        ("カ゛ソリン", "ガソリン"),
        ("葛\U000e0100飾区", "葛飾区"),
        ("首\u200b相", "首相"),
        ("\ufeff首\u00ad相", "首相"),
        ("経済産\n業省", "経済産業省"),
        ("経済産\r\n業省", "経済産業省"),
    ],
)
def test_spelling_does_not_change_terms(variant, clean):
    assert terms_of(variant) == terms_of(clean) != []


@pytest.mark.parametrize(
    ("spellings", "term"),
    [
        (
            ["1,234億5000万円", "１２３４億５０００万円", "千二百三十四億五千万円", "123,450,000,000円"],
            "1234億5000万円",
        ),
        (["３．５％", "3.50%", "3.5パーセント", "三・五％"], "3.5%"),
        (["１０月", "十月", "10月"], "10月"),
        (["三十人", "30人", "30 人", "30名"], "30人"),
        (["1万2000人", "1.2万人", "12,000人", "一万二千人"], "1万2000人"),
        (["二人", "2人"], "2人"),
        (["二〇一一年", "2011年"], "2011年"),
        (["五ヶ月", "5カ月", "5か月"], "5か月"),
        (["4100世帯"], "4100世帯"),
    ],
)
def test_a_number_and_its_unit_are_one_term(spellings, term):
    assert [terms_of(spelling) for spelling in spellings] == [[term]] * len(spellings)


@pytest.mark.parametrize(
    ("text", "terms"),
    [("1,2,3位", ["1", "2", "3位"]), ("①5人", ["1", "5人"]), ("3 5人", ["3", "5人"]), ("千葉の一部", ["千葉", "一部"])],
)
def test_neighbouring_numbers_and_names_stay_apart(text, terms):
    assert terms_of(text) == terms


@given(st.integers(0, 10**15), st.integers(0, 99))
def test_a_number_term_keeps_its_value(whole, cents):
    assert parse_quantity(make_number_term(f"{whole:,}.{cents:02}", "円")) == (Decimal(f"{whole}.{cents:02}"), "円")


def test_base_forms_agree_with_the_dictionary_s_own_field(sample):
    plain = fugashi.Tagger(f'-d "{unidic_lite.DICDIR}" -r "{unidic_lite.DICDIR}/mecabrc"')
    for text in normalize(
        [sentence for article in sample for sentence in article["body"].split("。")] + ["予定どおり"]
    ):
        inflected = {word.feature.orthBase for word in plain(text) if word.feature.pos1 in ("動詞", "形容詞")}
        assert inflected <= set(terms_of(text))
    assert terms_of("予定どおり") == ["予定", "とおり"]


def test_long_runs_lose_nothing():
    assert terms_of("q7 " * 100_000).count("q") == 100_000
    assert "".join(terms_of("a" * 40_000)) == "a" * 40_000


@given(st.text(st.characters(exclude_categories=())))
def test_no_string_crashes_and_texts_stay_apart(text):
    found = find_terms([text, "首相"], Lexicon())
    assert [found.vocabulary[term] for term in found.term[found.text == 1]] == ["首相"]


@given(st.text("あ漢、 aを", min_size=1, max_size=30), st.integers(1, 100))
def test_pieces_are_bounded_and_make_up_the_text(unit, repeats):
    pieces = list(split_into_pieces(unit * repeats))
    assert "".join(pieces) == unit * repeats
    assert max(map(len, pieces)) <= PIECE_LIMIT


def test_threads_share_one_tagger_safely(sample):
    bodies = [article["body"] for article in sample]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(terms_of, bodies)) == [terms_of(body) for body in bodies]
    assert get_tagger(Lexicon()) is get_tagger(Lexicon())


def test_a_full_tokenizer_is_replaced_and_terms_stay_the_same(monkeypatch):
    text = "首相は1.2万人に会った"
    first = tokens.get_tokenizer(Lexicon())
    assert terms_of(text) == ["首相", "1万2000人", "会う"]
    monkeypatch.setattr(tokens, "_MAX_CACHE_SIZE", 3)
    assert tokens.get_tokenizer(Lexicon()) is not first
    assert terms_of(text) == ["首相", "1万2000人", "会う"]


def test_an_installed_unidic_package_is_ignored(monkeypatch):
    monkeypatch.setitem(sys.modules, "unidic", type("unidic", (), {"DICDIR": "/nowhere"}))
    fresh = Lexicon(stop_words=frozenset({"未使用"}))
    assert terms_of("首相が帰った", fresh) == ["首相", "帰る"]
    assert "unidic-lite:2.1.2" in fresh.signature


def test_user_words_and_stop_words_change_terms_and_signature(tmp_path):
    words = tmp_path / "my words.csv"
    words.write_text("経済産業省\r\n\r\nＡＢ商事,a note\r\n", encoding="utf-8-sig")
    lexicon = load_lexicon(TextSettings(user_dictionary=str(words), stop_words=("する",)))
    assert terms_of("経済産業省がAB商事を調査した", lexicon) == ["経済産業省", "AB商事", "調査"]
    others = [TextSettings(), TextSettings(stop_words=("する",)), TextSettings(user_dictionary=str(words))]
    assert len({lexicon.signature, *(load_lexicon(other).signature for other in others)}) == 4


def test_a_user_word_may_start_or_end_like_a_changed_sound(tmp_path):
    words = ["ブリ", "ドコモ", "ガンホー", "ばんばっ", "どん,どこ"]
    (tmp_path / "words.csv").write_text("".join(f'"{word}"\n' for word in words), encoding="utf-8")
    lexicon = load_lexicon(TextSettings(user_dictionary=str(tmp_path / "words.csv")))
    assert terms_of("と".join(words) + "が走った", lexicon) == [*words, "走る"]


def test_a_bad_user_dictionary_is_a_clear_error(tmp_path):
    with pytest.raises(HeadweightError, match="cannot read the user dictionary"):
        load_lexicon(TextSettings(user_dictionary=str(tmp_path / "missing.csv")))
    (tmp_path / "broken.dic").write_bytes(b"not a dictionary")
    with pytest.raises(HeadweightError, match="MeCab cannot load"):
        terms_of("雨", load_lexicon(TextSettings(user_dictionary=str(tmp_path / "broken.dic"))))
