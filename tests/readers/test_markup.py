from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

import headweight
from headweight.readers.markup import convert_html_to_text, convert_if_html


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>&#12288;雨&amp;風。</p>\n<p>雪。<br>晴れ。</p>", "雨&風。\n\n雪。\n晴れ。"),
        ("雨。<br><br>雪。", "雨。\n\n雪。"),
        ("<p><ruby>汐見<rp>(</rp><rt>しおみ</rt><rp>)</rp></ruby>港</p>", "汐見港"),
        ("<ruby>汐<rt>しお</ruby>が引いた。", "汐が引いた。"),
        ("<p>雨<script>a = '<p>1</p>'</script><style>p {}</style><!-- 注 --><span hidden>隠</span>。</p>", "雨。"),
        ("<P>経済産\n  業省と New\n York<P>雪。", "経済産業省と New York\n\n雪。"),
        ('<a href="/a?b=1">市</a>が発表した。\n\n続報。\n以上。', "市が発表した。\n\n続報。\n以上。"),
        ("<ul><li>雨<li>雪</ul><table><tr><td>1<td>2</table>", "雨\n雪\n\n1 2"),
        ("<figure><img src=a><figcaption><p>港。</p>9日</figcaption></figure>雨。", "⟦写真説明⟧港。9日\n\n雨。"),
        ('[caption id="a"]<img src="a">港[/caption]雨。', "⟦写真説明⟧港\n\n雨。"),
        ("<p>1 < 2、<速報>雨。</p>", "1 < 2、<速報>雨。"),
        ("<p>雨。</p></body></html><p>雪。</p>", "雨。\n\n雪。"),
        pytest.param("<div>" * 5000 + "雨。" + "</div>" * 5000, "雨。", id="deep"),
    ],
)
def test_html_becomes_what_a_reader_sees(html, text):
    assert convert_if_html(html) == text


@pytest.mark.parametrize(
    "text",
    [
        "p<0.05 で、a<b かつ c>d だった。",
        "<速報> 雨。<A>案と<B>案がある。",
        "連絡は <a@example.com> か <https://example.com/> へ。",
        "改行には<br>タグを使い、段落は<p>と</p>で囲む。",
        "検索欄に<script>alert(1)</script>と入力すると動いた。",
        " R&amp;D (>_<) \n",
    ],
)
def test_plain_text_stays_as_it_is(text):
    assert convert_if_html(text) == text


@given(st.lists(st.text("雨。<>&\"'pbr/;#1", min_size=1), min_size=1))
def test_escaped_paragraphs_come_back(paragraphs):
    assert convert_html_to_text("".join(f"<p>{escape(text)}</p>" for text in paragraphs)) == "\n\n".join(paragraphs)


@pytest.mark.parametrize("method", ["fitted", "hgs"])
def test_a_caption_is_in_the_text_but_in_no_summary_or_term(method):
    body = "<p>魚市場が開いた。</p><figcaption>競りの様子。仲買人が集まった。</figcaption><p>水揚げが増える。</p>"
    (row,) = headweight.summarize([body], sentences=9, method=method, keep="body")
    assert row["summary"] == "魚市場が開いた。水揚げが増える。"
    assert "競りの様子" in row["body"]
    assert row["body"][row["sentences"][-1]["start"] :] == "水揚げが増える。"
    assert not {"競り", "仲買", "写真"} & {row["term"] for row in headweight.keywords([body], top=0, method=method)}
