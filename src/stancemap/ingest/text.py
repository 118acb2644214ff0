"""Conversion of post text to plain Unicode: encoding damage, HTML and Reddit's Markdown."""

import codecs
import html
import re
import unicodedata
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from stancemap.ingest.post import to_string_array
from stancemap.io.compression import INVALID_BYTE_HANDLER

_BYTES_LITERAL = re.compile(r"""b(['"])(.*?)(\1?)""", re.S)
_BYTE_ESCAPE = re.compile(rb"""\\(?:x[0-9a-f]{2}|[nrt\\'"])""")
_R_ESCAPE = r"<U\+[0-9A-F]{4,8}>|<[89][0-9a-f]>|<[c-f][0-9a-f]><(?:[89ab][0-9a-f]|U\+00..)>"
_R_CHARACTER = re.compile(r"<(?:U\+(0{0,3}[0-9A-F]{4,5})|([89a-f][0-9a-f]))>")
_BACKSLASH_ESCAPE = r"(?:\\x[89a-f][0-9a-f]){2,}|\\u[0-9a-f]{4}|\\U000[0-9a-f]{5}"
# UTF-8 that was decoded as Windows-1252 or Latin-1, Mac Roman, or Windows-1251.
_MOJIBAKE = (
    "[Â-ô][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|[\x80-\x9f]"
    "|‚[ÄÇÅÜúùö]|[√¬][^ -~]|\uf8ffü|вЂ|рџ|Р[°-ї‘-™µ»ѕ][РС]"
)
_ACCENT = "[\u0300-\u036f]"
_SPACED_URL = r"(https?://(?:www\.)?) (\S+)(?: (\S+)[ \xa0]…|[ \xa0]…)?"
_HTML_TAG = r"<(?:br ?/?|/?p|/a|/b|/i|/span|/div|/blockquote)>"
_ENTITY = re.compile(r"&#?\w{1,32};")
_COMMON_ENTITIES = ("&lt;", "&gt;", "&amp;")
_RARE_ENTITY = r"&(#\w+|\w{4,}|[^\Wa]\w\w|a[^\Wm]\w|[^\Wlg]\w|\w[^\Wt]);"
_NEEDS_REPAIR = "|".join(
    [r"""^b['"]""", _R_ESCAPE, _BACKSLASH_ESCAPE, _MOJIBAKE, r"://(www\.)? ", _HTML_TAG, _ACCENT]
)

_INLINE_QUOTE = re.compile(
    r'<(p|span) class="quote-inline">(?:<a .*?(?:</a>|\Z)|.)*?(?:</\1>|\Z)', re.S
)
_BLOCKQUOTE_TAG = re.compile(r"<(/?)blockquote[^<>]*>")
_ANCHOR = re.compile(r"<a\s([^<>]*)>((?:[^<]++|<(?!/?a[\s>]))*+)</a>")
_HREF = re.compile(r"""href=(?:"([^"]*)"|'([^']*)')""")
_MENTION_OR_HASHTAG = re.compile(r'class="[^"]*(?:mention|hashtag)|rel="tag')
_LINE_BREAK = re.compile(r"<(?:br\s*/?>|/(?:p|li|div|h\d)>|p>(?<=[^>\s]<p>))")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")

_HAS_MARKDOWN = r"(?m)^[ \t]*(>|\[[^\n]*\]$)|\] ?\(|\\[[:punct:]]|\*\*|~~|&(#|nbsp;)"
_LINK_LABEL = r"\[((?:[^\[\]]|\[[^\[\]]*\])*+)\] ?\(\s*"
_MARKDOWN_REPLACEMENTS = (
    (re.compile(r"^[ \t]*\\?>(?!!).*\n?", re.M), ""),
    (re.compile(r"\n+\[(?:removed|deleted)\]\Z|!\[(?:gif|img)\]\([^()]*\)"), ""),
    (
        re.compile(_LINK_LABEL + r"((?:https?:|www\.)(?:[^\s()\[]|\([^\s()]*\))++)[^()]*\)"),
        r"\1 \2",
    ),
    (re.compile(_LINK_LABEL + r"[/#][^()]*\)"), r"\1"),
    (re.compile(r"(\*\*|~~)(?=[^\s*])((?:[^*~\n])+)\1"), r"\2"),
    (re.compile(r"\\([_*~^#>\[\]()./-])|&#x200B;"), r"\1"),
    (re.compile(r"&nbsp;|&#32;"), " "),
)


def normalize_text(column: pa.ChunkedArray) -> pa.Array:
    """Repair damage, convert HTML, unescape entities once, and normalize line ends and spaces."""
    texts = pc.utf8_trim_whitespace(column).fill_null("").combine_chunks()
    texts = _map_rows(texts, pc.match_substring_regex(texts, _NEEDS_REPAIR), _repair_text)
    data = bytes(texts.buffers()[2] or b"")
    if b"\r" in data or b"\0" in data:
        texts = pc.replace_substring_regex(pc.replace_substring(texts, "\0", ""), r"\r\n?", "\n")
    if b"\xc2\xa0" in data:
        texts = pc.replace_substring_regex(texts, "\xa0", " ")
    if b"&" in data and b";" in data:
        has_rare_entity = pc.match_substring_regex(texts, _RARE_ENTITY)
        unescaped = [
            _ENTITY.sub(_unescape, text) for text in texts.filter(has_rare_entity).to_pylist()
        ]
        for entity in _COMMON_ENTITIES:
            if entity.encode() in data:
                texts = pc.replace_substring(texts, entity, html.unescape(entity))
        if unescaped:
            texts = pc.replace_with_mask(texts, has_rare_entity, to_string_array(unescaped))
    return texts


def convert_markdown(texts: pa.Array, is_markdown: pa.Array) -> pa.Array:
    """Remove quoted lines and formatting from the rows in `is_markdown`, keeping URLs inline."""
    mask = pc.and_(is_markdown, pc.match_substring_regex(texts, _HAS_MARKDOWN))
    return _map_rows(texts, mask, _strip_markdown)


def parse_html(content: str) -> tuple[str, list[str]]:
    """Split HTML into text and URLs, without quoted posts. Entities remain escaped."""
    urls = []

    def replace_anchor(anchor: re.Match[str]) -> str:
        label, href = _TAG.sub("", anchor[2]), _HREF.search(anchor[1])
        if not href or label.startswith(("@", "#")) or _MENTION_OR_HASHTAG.search(anchor[1]):
            return label
        urls.append(html.unescape(href[1] or href[2] or ""))
        return "" if "." in label and " " not in label else label

    if "quote" in content:
        content = _remove_blockquotes(_INLINE_QUOTE.sub("", content))
    return _TAG.sub("", _LINE_BREAK.sub("\n", _ANCHOR.sub(replace_anchor, content))), urls


def normalize_accents(text: str) -> str:
    """Compose letters and combining accents, which macOS stores separately."""
    return unicodedata.normalize("NFC", text)


def escape_text(text: str) -> str:
    """Escape plain text so that `normalize_text` restores it."""
    return text.replace("&", "&amp;").replace("<", "&lt;")


def decode_bytes_literal(text: str) -> str:
    """Decode the `repr` of UTF-8 bytes, which may be truncated. Return other text unchanged."""
    literal = text.isascii() and _BYTES_LITERAL.fullmatch(text)
    is_literal = literal and (literal[3] or "\\x" in text)
    return _decode_byte_escapes(literal[2]) if literal and is_literal else text


def _decode_byte_escapes(text: str) -> str:
    data = _BYTE_ESCAPE.sub(
        lambda m: m[0].decode("unicode_escape").encode("latin-1"), text.encode()
    )
    return data.decode(errors=INVALID_BYTE_HANDLER)


def _decode_escape(escape: re.Match[str]) -> str:
    if escape[0].startswith(r"\x"):
        return _decode_byte_escapes(escape[0])
    return codecs.decode(escape[0], "unicode_escape")


def _repair_text(text: str) -> str:
    import ftfy

    text = decode_bytes_literal(text)
    if re.search(_R_ESCAPE, text):
        text = _R_CHARACTER.sub(lambda escape: chr(int(escape[1] or escape[2], 16)), text)
    text = ftfy.fixes.fix_surrogates(re.sub(_BACKSLASH_ESCAPE, _decode_escape, text))
    if re.search(_MOJIBAKE, text):
        text = ftfy.fix_encoding(text)
    text = re.sub(_SPACED_URL, r"\1\2\3", text)
    if re.search(_HTML_TAG, text):
        text, urls = parse_html(text)
        text = " ".join([text, *(html.escape(url) for url in urls if "://" in url)])
    return normalize_accents(text.strip())


def _strip_markdown(text: str) -> str:
    for pattern, replacement in _MARKDOWN_REPLACEMENTS:
        text = pattern.sub(replacement, text)
    return text.strip() or "[removed]"


def _remove_blockquotes(content: str) -> str:
    first, *tokens = _BLOCKQUOTE_TAG.split(content)
    parts, depth = [first], 0
    for slash, following in zip(tokens[::2], tokens[1::2], strict=True):
        depth = max(0, depth + (-1 if slash else 1))
        parts.append("" if depth else f"\n{following}")
    return "".join(parts)


def _map_rows(texts: pa.Array, mask: pa.Array, function: Callable[[str], str]) -> pa.Array:
    if not (selected := texts.filter(mask).to_pylist()):
        return texts
    return pc.replace_with_mask(texts, mask, to_string_array(list(map(function, selected))))


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).replace("\xa0", " ")
