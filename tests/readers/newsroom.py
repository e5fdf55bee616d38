"""One fictional article in each format that newsrooms hold, with the rows that it must give."""

import json
import quopri

HEAD = "汐見野港に新しい魚市場"
FIRST = "汐見野港で9日、新しい魚市場が開いた。"
SECOND = "市は年に4万トンの水揚げを見込む。"
BODY = f"{FIRST}\n\n{SECOND}"
HTML = f"<p>{FIRST}</p><p>{SECOND}</p>"
ISO = "2024-03-09T07:30:00+09:00"
TIME = "2024-03-09 07:30"
ESCAPED = HTML.replace("<", "&lt;")

PAGE = f"""<!DOCTYPE html><html><head><meta charset="Shift_JIS"><title>{HEAD}｜汐見野日報</title>
<script>var menu = "<p>広告です。</p>";</script></head><body class="has-sidebar">
<div id="top"><h1><a href="/">汐見野日報</a></h1><p>きょうも、地域とともに。</p><time>2024年4月1日</time></div>
<div class="col"><h2>{HEAD}</h2><p>2024年3月9日 7:30配信</p><p class="lead">{FIRST}</p>
<div class="text">市は年に<b>4万トン</b>の水揚げを見込む。<ul><li><a href="/1">漁協が合併、来春に。</a></li></ul></div>
<div class="snsShare">この記事を、共有する。</div></div>
<div class="related"><p>港まつりは、雨で中止になった。来年は開く予定だという。</p></div>
<p>無断転載を禁じます。</p></body></html>"""
ARTICLE_PAGE = f"""<html><head><title>汐見野日報</title><link rel="canonical" href="https://example.com/m1">
<script type="application/ld+json">{{"@graph": [{{"@type": "NewsArticle", "datePublished": "{ISO}"}}]}}</script>
</head><body><nav>港、海、山。</nav><article class="tag-port"><header><h1>{HEAD}</h1></header>{HTML}
<div id="comments"><p>{"良い話です。" * 40}</p></div></article><footer>© 汐見野日報。</footer></body></html>"""
MHTML = (
    b'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"\r\n\r\n--b\r\nContent-Type: text/html\r\n'
    b"Content-Transfer-Encoding: quoted-printable\r\n\r\n%s\r\n--b--\r\n" % quopri.encodestring(ARTICLE_PAGE.encode())
)
RSS2 = f"""<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/"><channel><title>汐見野日報</title>
<item><media:title>写真</media:title><title>{HEAD}&nbsp;</title><link>https://example.com/m1</link>
<pubDate>Fri, 08 Mar 24 17:30:00 EST</pubDate><description><![CDATA[{HTML}]]></description></item></channel></rss>"""
RSS1 = f"""<?xml version="1.0" encoding="ISO-2022-JP"?><rdf:RDF xmlns="http://purl.org/rss/1.0/"
xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dc="http://purl.org/dc/elements/1.1/">
<item rdf:about="m1"><title>{HEAD}</title><dc:date>{ISO}</dc:date><description>{ESCAPED}</description></item>
</rdf:RDF>"""
ATOM = f"""<feed xmlns="http://www.w3.org/2005/Atom" xmlns:at="http://purl.org/atompub/tombstones/1.0">
<entry><id>m1</id><title>{HEAD}</title><updated>{ISO}</updated><summary>魚市場…</summary>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{HTML}</div></content></entry>
<at:deleted-entry ref="m0" when="{ISO}"/></feed>"""


def make_item(number, status, component):
    return f"""<NewsItem><Identification><NewsIdentifier><ProviderId>example.com</ProviderId><DateId>20240309</DateId>
<NewsItemId>{number}</NewsItemId><RevisionId>2</RevisionId></NewsIdentifier></Identification><NewsManagement>
<FirstCreated>20240309T073000+0900</FirstCreated><Status FormalName="{status}"/></NewsManagement>
{component}</NewsItem>"""


PHOTO = """<NewsComponent><Role FormalName="Photo"/><NewsLines><HeadLine>競りの様子</HeadLine></NewsLines><ContentItem>
<DataContent>新しい魚市場で始まった競りの様子。集まった仲買人たちが、次々と値を付けていった。9日朝、汐見野港で。</DataContent>
</ContentItem></NewsComponent>""".replace("\n", "")
STORY = f"""<NewsComponent>{PHOTO}<NewsComponent><NewsLines><HeadLine>{HEAD}</HeadLine></NewsLines><ContentItem>
<DataContent><記事><段落>{FIRST}</段落><段落>{SECOND}</段落></記事></DataContent></ContentItem>
</NewsComponent></NewsComponent>""".replace("\n", "")
NEWSML1 = f"""<?xml version="1.0" encoding="Shift_JIS"?><!DOCTYPE NewsML SYSTEM "NewsML.dtd"><NewsML>
{make_item("m1", "Usable", STORY)}{make_item("p1", "Usable", PHOTO)}{make_item("m0", "Canceled", "")}</NewsML>"""
G2 = f"""<newsMessage xmlns="http://iptc.org/std/nar/2006-10-01/"><itemSet><newsItem guid="m1">
<itemMeta><itemClass qcode="ninat:text"/><versionCreated>{ISO}</versionCreated></itemMeta>
<contentMeta><headline role="r:sub">4万トン</headline><headline>{HEAD}</headline></contentMeta><contentSet><inlineXML>
<nitf xmlns="http://iptc.org/std/NITF/2006-10-18/"><body><body.head><hedline><hl1>{HEAD}</hl1></hedline></body.head>
<body.content><p><location>汐見野港</location>で9日、新しい魚市場が
  開いた。</p><p>{SECOND}</p></body.content></body></nitf></inlineXML></contentSet></newsItem>
<newsItem guid="p1"><itemMeta><itemClass qcode="ninat:picture"/></itemMeta></newsItem>
<newsItem guid="m0"><itemMeta><pubStatus qcode="stat:withheld"/></itemMeta></newsItem></itemSet></newsMessage>"""
NINJS = [
    {"uri": "m1", "firstcreated": ISO, "headline": HEAD, "body_text": FIRST + SECOND, "body_xhtml": HTML},
    {"uri": "m2", "versioncreated": ISO, "headlines": [{"value": HEAD}], "bodies": [{"value": BODY}]},
    {
        "uri": "m3",
        "firstCreated": ISO,
        "headlines": [{"role": "short", "value": "魚市場"}, {"role": "main", "value": HEAD}],
        "bodies": [{"contentType": "text/html", "value": HTML}],
        "associations": [{"uri": "p1", "type": "picture", "bodies": [{"value": "競り"}]}],
    },
    {"uri": "p1", "type": "picture", "versioncreated": ISO},
    {"uri": "m0", "pubStatus": "canceled"},
]
POST = {
    "id": 7,
    "date": "2024-03-08T17:30:00",
    "date_gmt": "2024-03-08T22:30:00",
    "title": {"rendered": f"{HEAD}&#8230;"},
    "content": {"rendered": HTML},
}


def build_newsroom_cases():
    def expect_article(line, key, headline=HEAD):
        return line, key, headline, BODY, TIME

    def expect_withdrawal(line, key):
        return line, key, None, "", None

    wire = "urn:newsml:example.com:20240309"
    return {
        "portal.html": (PAGE.encode("cp932"), [expect_article(1, "portal-e3b72cad")]),
        "saved.html": (ARTICLE_PAGE, [expect_article(1, "saved-7168c4f0")]),
        "saved.mhtml": (MHTML, [expect_article(1, "saved-7168c4f0")]),
        "feed.xml": (RSS2, [expect_article(2, "https://example.com/m1")]),
        "feed.rdf": (RSS1.encode("iso2022_jp"), [expect_article(3, "m1")]),
        "feed.atom": (ATOM, [expect_article(2, "m1"), expect_withdrawal(4, "m0")]),
        "wire1.xml": (NEWSML1.encode("cp932"), [expect_article(2, f"{wire}:m1"), expect_withdrawal(8, f"{wire}:m0")]),
        "wire2.xml": (G2, [expect_article(1, "m1"), expect_withdrawal(8, "m0")]),
        "ninjs.json": (
            json.dumps({"items": NINJS}),
            [*(expect_article(1, f"m{n}") for n in "123"), expect_withdrawal(1, "m0")],
        ),
        "posts.json": (json.dumps([POST]), [expect_article(1, "7", f"{HEAD}…")]),
        "cms.csv": (
            f"id,headline,title,body,date\nm1,,{HEAD},{HTML},2024.03.09 7:30 更新\n",
            [expect_article(2, "m1")],
        ),
    }
