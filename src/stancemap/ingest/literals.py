"""Objects that were saved into a table cell as JSON or as a Python `repr`."""

import ast
import re
import warnings
from datetime import datetime

import msgspec

MAX_LITERAL_LENGTH = 1 << 20
_TWEEPY_REFERENCE = re.compile(r"<ReferencedTweet id=(\d+) type='?(\w+)'?>?")
_OPAQUE_OBJECT = re.compile(r"<[\w.]+ object at 0x\w+>")


def parse_literal(cell: str) -> object:
    """Parse `cell` without executing it. Return None if it is neither JSON nor a `repr`."""
    try:
        return msgspec.json.decode(cell)
    except msgspec.DecodeError, RecursionError:
        if len(cell) > MAX_LITERAL_LENGTH:
            return None
    if "<" in cell:
        cell = _TWEEPY_REFERENCE.sub(r"{'id': '\1', 'type': '\2'}", cell)
        cell = _OPAQUE_OBJECT.sub("None", cell)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _evaluate_node(ast.parse(cell, mode="eval").body)
    except SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError:
        return None


def _evaluate_node(node: ast.expr | None) -> object:
    """Like `ast.literal_eval`, but also accept the constructor calls that a `repr` contains."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return {str(_evaluate_node(key)): _evaluate_node(value) for key, value in pairs}
        case ast.List(items) | ast.Tuple(items):
            return [_evaluate_node(item) for item in items]
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return -number
        case ast.Call(ast.Attribute(attr="datetime"), arguments):
            return datetime(*map(ast.literal_eval, arguments)).isoformat()
        case ast.Call(args=[first, *_]):  # Such as array([...], dtype=object) or np.int64(1).
            return _evaluate_node(first)
        case ast.Call(keywords=keywords):
            return {str(keyword.arg): _evaluate_node(keyword.value) for keyword in keywords}
    return None
