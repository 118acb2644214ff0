"""The rich text of Telegram Desktop's export: a list of strings and formatted entities."""

from stancemap.ingest.literals import parse_literal


def convert_rich_text(cell: str) -> str:
    """Convert a serialized list to text with inline URLs and without block quotes."""
    parts = parse_literal(cell) if cell.startswith("[") else None
    if not isinstance(parts, list) or not any(isinstance(part, dict) for part in parts):
        return cell
    return "".join(_format_entity(p) if isinstance(p, dict) else str(p) for p in parts)


def _format_entity(entity: dict[str, object]) -> str:
    text = str(entity.get("text", ""))
    if entity.get("type") == "blockquote":
        return ""
    return f"{text} {entity['href']} " if "href" in entity else text
