"""The docstrings under a class's fields, which are the help for options and keys."""

import ast
import inspect
import textwrap
from functools import cache
from itertools import pairwise


def field_docstrings(model: type) -> dict[str, str]:
    """Read when help is asked for. pydantic would read them in every import, which is slow."""
    return {name: text for each in reversed(model.__mro__) for name, text in _own(each).items()}


@cache
def _own(model: type) -> dict[str, str]:
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(model))).body
    except (OSError, TypeError, SyntaxError):
        return {}
    found = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found
