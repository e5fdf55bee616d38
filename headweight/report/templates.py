"""The templates that the report and the desk share. They escape all text."""

import re
import tomllib
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from headweight import __version__
from headweight.auditing.checks import format_reason, load_checks
from headweight.report.articles import is_link
from headweight.report.text import MAX_BODY_CHARS, split_by_marks, truncate
from headweight.text.japan import JAPAN

_ASSETS = Path(__file__).parent / "assets"
# Control characters, which HTML forbids, lone surrogates, and the overrides that would reverse the text around them.
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INDENT = re.compile(r"^ +", re.MULTILINE)
_STRING = re.compile(r"(?<=[ (])t\.(?!get\()(\w+)")


class _Loader(FileSystemLoader):
    """Strips indentation, which every article would repeat, and inlines each `t.name` as a constant."""

    def __init__(self, directories: Sequence[Path], strings: dict[str, str]) -> None:
        super().__init__(directories)
        self._strings = strings

    def get_source(self, environment: Environment, template: str) -> Any:
        source, *rest = super().get_source(environment, template)
        return _STRING.sub(lambda match: repr(self._strings[match[1]]), _INDENT.sub("", source)), *rest


class Templates:
    """The Jinja environment for one language, and the Content-Security-Policy that allows its style and script."""

    def __init__(
        self,
        lang: str,
        format_link: Callable[[str, Sequence[str]], str],
        scripts: Sequence[Path],
        directories: Sequence[Path] = (),
    ) -> None:
        """`format_link(page, ids)` returns the URL of an article or story. `scripts` follow `page.js`."""
        self.strings = {key: texts[lang] for key, texts in tomllib.loads(_read_text(_ASSETS / "strings.toml")).items()}
        style = _read_text(_ASSETS / "page.css")
        script = "\n".join(map(_read_text, [_ASSETS / "page.js", *scripts]))
        sources = f"style-src {_hash_source(style)}; script-src {_hash_source(script)}"
        self.policy = f"default-src 'none'; {sources}; base-uri 'none'"
        self._environment = Environment(
            loader=_Loader([_ASSETS, *directories], self.strings),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            auto_reload=False,
        )
        self._environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
        self._environment.tests["link"] = is_link
        self._environment.filters |= {
            "truncate": truncate,
            "reason": lambda finding: _format_reason(finding, lang),
            "label": lambda kind: load_checks()[kind].label[lang],
            "number": "{:,}".format,
            # Rounded down, so that a figure lies in the bin that it suggests.
            "percent": lambda share: int(share * 100),
            "points": lambda points: f"{points + 0.0:+.2f}".replace("-", "−"),
            # A report gets forwarded, so it names files without their directories.
            "file_name": lambda path: truncate(Path(path).name or path),
            "japan_time": format_japan_time,
        }
        self._environment.globals |= {
            "t": self.strings,
            "lang": lang,
            "version": __version__,
            "style": style,
            "script": script,
            "max_body_chars": MAX_BODY_CHARS,
            "make_link": lambda page, *ids: format_link(page, ids),
            "split_by_marks": split_by_marks,
            "zip": zip,
        }

    def render_page(self, name: str, **values: Any) -> str:
        """Render the template `name`."""
        return _replace_control_characters(self._environment.get_template(name).render(values))

    def stream_page(self, name: str, **values: Any) -> Iterator[str]:
        """Render the template `name` in chunks, for a page too large to hold twice."""
        return map(_replace_control_characters, self._environment.get_template(name).generate(values))

    def render_macro(self, name: str, macro: str, *values: Any) -> str:
        """Call `macro` of the template `name` with `values`."""
        return _replace_control_characters(getattr(self._environment.get_template(name).module, macro)(*values))


def _format_reason(finding: dict[str, Any], lang: str) -> str:
    if lang == "ja" and finding.get("reason"):
        return str(finding["reason"])
    return format_reason(finding | {"start": 0, "end": len(finding["text"])}, finding["text"], lang)


def _replace_control_characters(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def format_japan_time(time: datetime) -> str:
    """Format `time` in Japan's time zone, as a bare date if it is midnight."""
    return time.astimezone(JAPAN).strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")


def _read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _hash_source(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
