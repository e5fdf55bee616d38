"""Test articles, an HTML parser for the pages, and a way to write stores without Spark."""

import gzip
import json
from base64 import b64decode
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from headweight.base.settings import Settings
from headweight.corpus.blocks import pack_block
from headweight.corpus.count import count_terms, sum_frequencies
from headweight.local.session import open_session
from headweight.readers import REJECTS, get_kept_columns
from headweight.store import Store
from headweight.tables import SCORED_TABLES, load_models, score_block

HOSTILE = [
    {
        "id": '"><img src=x onerror=alert(1)>',
        "headline": "</script><script>alert(1)</script>{{ 7*7 }} 𠮷野町で<b>99人</b>&amp;",
        "body": "😀👨‍👩‍👧𠮷野町の祭りに12人が集まった。\u2028"
        "</style><!-- <img src=//x.invalid/a>と書かれた旗が立った。来年も開く。",
    }
]

SEARCH_ARTICLES = [
    dict(zip(("id", "headline", "body", "published"), row, strict=True))
    for row in [
        ("iwate", "岩手・宮城内陸地震", "岩手県と宮城県で強い地震があった。岩手県が調べている。", "2008-06-14T08:43"),
        ("chile", "チリで地震", "チリで地震があった。津波は岩手県にも届いた。港が浸水した。", "2010-02-28"),
        ("arrest", "山鳩花子容疑者を逮捕", "警察は山鳩花子容疑者を逮捕した。", "2009-08-08"),
        ("gift", "髙橋さんが寄付", "市に寄付があった。髙橋さんの寄付は３，５００万円だった。", "2009-01-01"),
        ("budget", "市の予算", "市の予算は13500万円だった。", "2009-01-02"),
        ("visit", "オバマ氏が来日", "バラク・オバマ氏が来日し、霞が関まで20㌔を移動した。", "2009-11-13"),
        ("cliff", "崖崩れ", "崖が3か所で崩れた。", "2009-07-21"),
    ]
]
SEARCH_CASES = [
    ("岩手宮城内陸地震", ["iwate"]),
    ("山鳩花子逮捕", ["arrest"]),
    ("岩手の地震", ["iwate", "chile"]),
    ("岩手 地震", ["iwate", "chile"]),
    ("チリ 地震 岩手", ["chile"]),
    ("高橋", ["gift"]),
    ("3500万円", ["gift"]),
    ("13,500万円", ["budget"]),
    ("「オバマ」", ["visit"]),
    ("バラクオバマ", ["visit"]),
    ("3ヶ所", ["cliff"]),
    ("３カ所", ["cliff"]),
    ("霞ヶ関", ["visit"]),
    ("20キロ", ["visit"]),
    ('"チリで地震"', ["chile"]),
    ('"地震でチリ"', []),
]


def make_flagged_articles(count):
    """Return articles whose headlines each say 5人 where the body says 4人."""
    body = "{}番地の工場で火災があり、従業員4人がけがをした。警察が原因を調べている。"
    return [{"id": f"f{n:03}", "headline": "工場火災で5人けが", "body": body.format(100 + n)} for n in range(count)]


@dataclass
class Node:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.walk()

    def all(self, selector):
        """Descendants by `tag`, `.class` or `#id`, with spaces between the steps."""
        step, _, rest = selector.partition(" ")
        found = [node for node in self.walk() if step in node.names()]
        return [inner for node in found for inner in node.all(rest)] if rest else found

    def names(self):
        classes = self.attributes.get("class", "").split()
        return [self.tag, f"#{self.attributes.get('id')}", *(f".{name}" for name in classes)]

    def texts(self, selector):
        return [node.text for node in self.all(selector)]

    def rows(self, selector):
        cells = ([cell for cell in row.walk() if cell.tag in ("th", "td")] for row in self.all(f"{selector} tr"))
        return [[text for cell in row if (text := " ".join(cell.text.split()))] for row in cells]

    def entries(self):
        return {entry.texts(".id")[0]: entry for entry in self.all(".entry")}

    def packed(self, selector):
        return [json.loads(gzip.decompress(b64decode(text))) for text in self.texts(selector)]

    def listed(self):
        """Every row of a report, whether or not it is laid out at first."""
        return {row["id"]: parse_html(row["html"]) for pack in self.packed(".rows") for row in pack if row["listed"]}

    def pages(self, kind="article"):
        named = (item for pack in self.packed(".pages") for item in pack.items())
        return {name.removeprefix(f"{kind}="): parse_html(html) for name, html in named if name.startswith(kind)}

    def copied(self):
        return {button.text: button.attributes["data-copy"] for button in self.all(".copy")}


class _Tree(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("", {})]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(node := Node(tag, dict(attributes)))
        if tag not in ("meta", "input", "br"):
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse_file(path):
    return parse_html(Path(path).read_text(encoding="utf-8"))


def parse_html(html):
    tree = _Tree()
    tree.feed(html)
    return tree.open[0]


def read_points(article):
    """The parts' points, and their total as the page gives it."""
    *parts, total = (float(row[-1].replace("−", "-")) for row in article.rows(".parts"))
    return parts, total


def publish(location, articles, settings=Settings()):  # noqa: B008
    """Commit a version that holds exactly `articles`, and score those that are new or changed."""
    store = Store(location)
    session = open_session(articles, settings)
    models = load_models(settings)
    themes = (session.corpus.build_neighbor_context(block, settings.neighbors, rivals=True) for block in session.blocks)
    batches = [score_block(theme, models, settings) for theme in themes]
    scored = session.loaded.articles
    with store.begin() as run:
        before = store.table("headlines")["id"].to_pylist() if run.base else []
        files = store.paths("blocks") if run.base else []
        digests = [digest for path in files for own in store.read_file(path)["digests"].to_pylist() for digest in own]
        is_known = pc.and_(
            *(
                pc.is_in(scored[name], pa.array(values, pa.string()))
                for name, values in (("id", before), ("digest", digests))
            )
        )
        new = scored.filter(pc.invert(is_known))
        tables = {
            "blocks": list(map(pack_block, filter(len, session.blocks))),
            "frequencies": [sum_frequencies(list(map(count_terms, session.blocks)))],
            "articles": [
                {"id": scored["id"]}
                | get_kept_columns(scored, ["headline", "published", "updated", *settings.input.keep])
            ],
            "rejects": [REJECTS.empty_table()],
        }
        for name in SCORED_TABLES:
            old = [store.read_file(path) for path in store.paths(name)] if run.base else []
            tables[name] = [rows.filter(pc.is_in(rows["id"], scored.filter(is_known)["id"])) for rows in old]
            added = pa.Table.from_batches([batch[name] for batch in batches])
            added = added.filter(pc.is_in(added["id"], new["id"]))
            tables[name].append(added.append_column("corpus_version", pa.array([run.version] * len(added), pa.int64())))
        for name, parts in tables.items():
            Path(run.get_path(name)).mkdir(parents=True)
            for number, rows in enumerate(parts):
                pq.write_table(pa.table(rows), f"{run.get_path(name)}/{number}.parquet")
        deleted = len({*before} - {*scored["id"].to_pylist()})
        run.commit(
            tokenizer=session.lexicon.signature,
            settings=settings.to_dict(),
            counts={"articles": len(scored), "deleted": deleted, "scored": len(new)},
            timings={"score": float(run.version)},
            tables={name: run.list_written_files(name) for name in tables},
        )
    return store
