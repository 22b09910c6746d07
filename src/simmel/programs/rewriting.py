"""A copy of a function's code in which each branch goes through hooks, so that runs can merge again after it.

`a if c else b`, and any other expression that may branch, becomes `hooks.value(lambda: a if c else b)`. An `if`
statement that ends at its own foot becomes a function, handed to `hooks.block` with the names that it assigns.
"""

import ast
import builtins
import functools
import linecache
import types
import warnings
from typing import Any

from simmel.programs.inspection import BLOCK, nested

_PLACEHOLDER = "\0hooks"
_DECIDERS = {"max", "min", "any", "all", "sum", "int", "bool", "float", "round"}
_CONVERTERS = {"int", "float", "round"}
_SCOPE_READERS = {"locals", "vars", "dir", "super"}
_BOUND_TO_FRAME = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
_SIMPLE = (ast.If, ast.For, ast.Assign, ast.AugAssign, ast.Expr, ast.Pass, ast.Assert, ast.Raise)


def _hook(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Constant(_PLACEHOLDER), name, ast.Load()), list(arguments), [])


def _may_branch(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name in _DECIDERS or not hasattr(builtins, name)
        case ast.Compare(ops=[first, *more]):
            return bool(more) or isinstance(first, ast.In | ast.NotIn)
        case ast.IfExp() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()) | ast.Subscript(ctx=ast.Load()):
            return True
    return False


def _has(node: ast.AST, kinds: tuple[type, ...]) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))


def _assigned(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    return set() if isinstance(node, ast.comprehension) else set().union(*map(_assigned, ast.iter_child_nodes(node)))


class _Rewriter(ast.NodeTransformer):
    """`_local` says whether the code being visited is a function that assigns only to its own variables."""

    def __init__(self) -> None:
        self._local = False

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outside, self._local = self._local, not _has(node, (ast.Global, ast.Nonlocal))
        node.body = self.generic_visit(ast.Module(node.body, [])).body  # type: ignore[attr-defined]
        self._local = outside
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in _CONVERTERS:
            node.func = ast.copy_location(_hook("converter", node.func), node)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return node
        return [ast.copy_location(ast.Expr(_hook("unshared", ast.Name(node.target.id, ast.Load()))), node), node]

    def visit_If(self, node: ast.If) -> Any:
        simple = all(isinstance(part, _SIMPLE) for part in ast.walk(node) if isinstance(part, ast.stmt))
        if not self._local or not simple or _has(node, _BOUND_TO_FRAME):
            return self.generic_visit(node)
        names = sorted(_assigned(node))
        declared = f"nonlocal {', '.join(names)}" if names else "pass"
        function, local = ast.parse(f"def _(): {declared}\nif False: {' = '.join([*names, 'None'])}").body
        assert isinstance(function, ast.FunctionDef)
        call = ast.Expr(_hook("block", ast.Name(BLOCK, ast.Load()), *map(ast.Constant, names)))
        for part in (part for statement in (function, local, call) for part in ast.walk(statement)):
            ast.copy_location(part, node)
        function.name, function.body = BLOCK, [*function.body, self.generic_visit(node)]  # type: ignore[list-item]
        return [function, local, call]

    def visit(self, node: ast.AST) -> Any:
        if not _may_branch(node) or _has(node, _BOUND_TO_FRAME):
            return super().visit(node)
        later: Any = ast.parse("lambda: 0", mode="eval").body
        later.body = super().visit(node)
        return ast.copy_location(_hook("value", ast.copy_location(later, node)), node)


def _with_hooks(code: types.CodeType, hooks: object) -> types.CodeType:
    constants = [_with_hooks(one, hooks) if isinstance(one, types.CodeType) else one for one in code.co_consts]
    return code.replace(
        co_consts=tuple(hooks if type(one) is str and one == _PLACEHOLDER else one for one in constants)
    )


def _compiled(tree: ast.Module, like: types.CodeType) -> list[types.CodeType]:
    """The functions in a file that have the name and the first line of this one."""
    with warnings.catch_warnings(action="ignore"):  # they were shown when the file was first run
        module = compile(ast.fix_missing_locations(tree), like.co_filename, "exec", dont_inherit=True)
    return [one for one in nested(module) if (one.co_name, one.co_firstlineno) == (like.co_name, like.co_firstlineno)]


@functools.lru_cache(maxsize=256)
def rewritten(code: types.CodeType, hooks: object) -> types.CodeType | None:
    """None if the source is not to be had, or is no longer the code that runs, or looks at its own variables."""
    if any(not _SCOPE_READERS.isdisjoint(one.co_names) for one in nested(code)):
        return None
    linecache.checkcache(code.co_filename)
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
        found = _compiled(_Rewriter().visit(tree), code) if _compiled(tree, code) == [code] else []
    except SyntaxError:
        return None
    return _with_hooks(found[0], hooks) if len(found) == 1 and found[0].co_freevars == code.co_freevars else None
