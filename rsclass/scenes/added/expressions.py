"""Arithmetic over named arrays. Python's parser reads the text, and nothing of it is ever run as Python."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen

_OPERATORS: dict[type[ast.operator], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_AS_TYPED = str.maketrans({"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"})


@frozen
class Operation:
    function: np.ufunc
    operands: tuple[Term, ...]


Term = Operation | str | float
"""A str is a name."""


def _term(node: ast.expr) -> Term:
    match node:
        case ast.Name(id=name):
            return name
        case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
            return float(number)
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            return Operation(_OPERATORS[type(operator)], (_term(left), _term(right)))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return Operation(np.negative, (_term(operand),))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _term(operand)
    raise SyntaxError


def _value(term: Term, arrays: Mapping[str, np.ndarray], dtype: np.dtype) -> np.ndarray:
    if isinstance(term, str):
        return arrays[term]
    if isinstance(term, float):
        return np.asarray(term, dtype)
    operands = [_value(operand, arrays, dtype) for operand in term.operands]
    result: np.ndarray = term.function(*operands, dtype=dtype)
    return result


def _names_in(tree: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name)]


@frozen
class Expression:
    """`text` is in one standard spelling."""

    text: str
    term: Term
    names: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Expression:
        require(
            len(text) <= limits.EXPRESSION_CHARACTERS,
            f"An expression has {len(text):,} characters; the limit is {limits.EXPRESSION_CHARACTERS}. Add its parts "
            "under names of their own.",
        )
        try:
            tree = ast.parse(" ".join(text.translate(_AS_TYPED).split()), mode="eval").body
            term = _term(tree)
        except (SyntaxError, ValueError):
            raise InputError(
                f"'{text}' is no file, and no arithmetic. An expression has only names of bands, numbers with a "
                "decimal point, + - * / ** and round brackets, as in (nir - red) / (nir + red + 0.5)."
            ) from None
        names = tuple(dict.fromkeys(node.id for node in _names_in(tree)))
        require(names, f"The expression '{text}' names no band, so it is the same everywhere.")
        return cls(ast.unparse(tree), term, names)

    def text_with(self, new_names: Mapping[str, str]) -> str:
        tree = ast.parse(self.text, mode="eval")
        for node in _names_in(tree):
            node.id = new_names[node.id]
        return ast.unparse(tree)

    @property
    def sides(self) -> list[Expression]:
        """The operands of its last operation, over the same names."""
        assert isinstance(self.term, Operation)
        return [replace(self, term=operand) for operand in self.term.operands]

    def evaluate(self, arrays: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """With an array for each name. Each step is made in `dtype`, and gives NaN or infinity if it has no answer."""
        with np.errstate(all="ignore"):
            return _value(self.term, dict(zip(self.names, arrays)), dtype)
