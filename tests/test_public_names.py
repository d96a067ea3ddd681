"""What `help()` and an editor show of the public names."""

import inspect
import re
import typing

import pytest
from helpers import MASK

import rsclass

PUBLIC = {name: getattr(rsclass, name) for name in rsclass.__all__}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
PASSING_ON = [name for name, function in FUNCTIONS.items() if hasattr(function, "__wrapped__")]


def options_of(function):
    parameters = inspect.signature(function).parameters.values()
    return {parameter.name for parameter in parameters if parameter.kind == parameter.KEYWORD_ONLY}


def documented(function):
    """The names that start an entry of the docstring."""
    entries = re.findall(r"^\w+(?:, \w+)*(?= :|$)", inspect.getdoc(function), re.MULTILINE)
    return {name for entry in entries for name in entry.split(", ")}


@pytest.mark.parametrize("name", PUBLIC)
def test_it_has_an_example(name):
    """test_docstrings.py runs them."""
    assert ">>> " in PUBLIC[name].__doc__


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_lists_and_explains_every_option(name):
    function = FUNCTIONS[name]
    kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    assert inspect.Parameter.VAR_KEYWORD not in kinds
    assert options_of(function) <= documented(function)


@pytest.mark.parametrize("name", PASSING_ON)
def test_an_editor_offers_the_options_that_help_shows(name):
    function = FUNCTIONS[name]
    written = inspect.signature(function.__wrapped__).parameters.values()
    (rest,) = (parameter for parameter in written if parameter.kind == parameter.VAR_KEYWORD)
    name_of_options = re.fullmatch(r"Unpack\[(\w+)\]", rest.annotation)[1]
    typed_dict = function.__wrapped__.__globals__[name_of_options]
    assert typing.is_typeddict(typed_dict)
    assert options_of(function) == options_of(function.__wrapped__) | set(typed_dict.__annotations__)


def test_a_mistyped_option_is_refused_before_any_work():
    with pytest.raises(TypeError, match=r"classify\(\) has no option 'tilesize'\. Did you mean 'tile_size'"):
        rsclass.classify("missing.tif", None, tilesize=64)


def test_an_error_names_its_option_as_the_caller_spells_it(cli):
    with pytest.raises(rsclass.InputError, match="`majority=` takes an odd size") as caught:
        rsclass.filter_map(MASK, majority=4)
    assert caught.value.options == ["majority"]
    assert "--majority takes an odd size" in cli.fails("filter", MASK, "-o", "map.tif", "--majority", 4)
