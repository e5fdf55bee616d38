"""Helpers and builders of fictional input that the readers' tests share."""

import io
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from headweight.base.settings import InputSettings
from headweight.readers import convert_to_records, load_articles, read_records

CASES = Path(__file__).parent / "cases"
FIRE_HEADLINE = "汐見野の工場で火災 3人けが"
WRONG_HEADLINE = "汐見野の工場で火災 5人けが"
FIRE = "汐見野市の工場で9日、火災があり、従業員3人がけがをした。消防が原因を調べている。"
LIBRARY_HEADLINE = "朝凪町の図書館が開館"
LIBRARY = "朝凪町の図書館が9日、新しい建物で開館した。蔵書は12万冊で、初日は800人が訪れた。"
URN = "urn:newsml:example.com:20240309:"


def load_files(*paths, **settings):
    settings = InputSettings(**{"max_reject_share": 0.999} | settings)
    return load_articles(read_records(list(map(str, paths)), settings), settings)


def load_rows(rows, **settings):
    settings = InputSettings(**{"max_reject_share": 1} | settings)
    return load_articles(convert_to_records(rows, settings), settings)


def read_rows(*paths, required="body", **settings):
    """Return the records as dicts, without those of skipped items."""
    batches = read_records(list(map(str, paths)), InputSettings(**settings), required)
    return [row for batch in batches for row in batch.to_pylist() if row["status"] != "skipped"]


def select_fields(loaded, *names):
    return [tuple(row.values()) for row in loaded.articles.select(names).to_pylist()]


def make_parquet(columns, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


def make_workbook(*sheets):
    book = openpyxl.Workbook()
    sink = io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    book.save(sink)
    return sink.getvalue()


def make_tar(members):
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w:gz") as archive:
        for name, text in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return sink.getvalue()


def make_zip(members):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return sink.getvalue()


def make_docx(body_xml, styles_xml=""):
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    return make_zip(
        {
            "[Content_Types].xml": "<Types/>",
            "word/document.xml": f"<w:document {namespace}><w:body>{body_xml}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {namespace}>{styles_xml}</w:styles>",
        }
    )


def make_component(headline, body, role="Main", duid=""):
    """Return a NewsML 1 component. With `duid`, its headline and content have that Duid plus `-h` and `-c`."""
    heading, content = (f' Duid="{duid}-{suffix}"' if duid else "" for suffix in "hc")
    return (
        f'<NewsComponent><Role FormalName="{role}"/><NewsLines><HeadLine{heading}>{headline}</HeadLine></NewsLines>'
        f"<ContentItem{content}><DataContent><p>{body}</p></DataContent></ContentItem></NewsComponent>"
    )


def make_news_item(content, revision=1, hour=7, status="Usable", item_id="a1", management=""):
    return (
        "<NewsItem><Identification><NewsIdentifier><ProviderId>example.com</ProviderId><DateId>20240309</DateId>"
        f"<NewsItemId>{item_id}</NewsItemId><RevisionId>{revision}</RevisionId></NewsIdentifier></Identification>"
        f"<NewsManagement><FirstCreated>20240309T070000+0900</FirstCreated>"
        f'<ThisRevisionCreated>20240309T{hour:02}0000+0900</ThisRevisionCreated><Status FormalName="{status}"/>'
        f"{management}</NewsManagement>{content}</NewsItem>"
    )


def make_newsml(*items):
    return f"<NewsML>{''.join(items)}</NewsML>"


def make_post(number=7, site="a.example.com", headline=FIRE_HEADLINE, body=FIRE, **fields):
    """Return a post as WordPress's REST API gives it."""
    return {
        "id": number,
        "guid": {"rendered": f"https://{site}/?p={number}"},
        "date_gmt": "2024-03-08T22:30:00",
        "modified_gmt": "2024-03-08T22:30:00",
        "status": "publish",
        "title": {"rendered": headline},
        "content": {"rendered": f"<p>{body}</p>"},
    } | fields
