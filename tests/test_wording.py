"""Messages name options as Python spells them, and the command line turns them into its flags."""

import ast
import inspect
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import OLINDA, TRAINING

import rsclass
from rsclass.base.errors import FUNCTION, OPTION
from rsclass.cli.program import program
from rsclass.cli.wording import flag, for_command_line
from rsclass.maps.predicted import PredictedMap

PACKAGE = Path(rsclass.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z]")
PYTHON_ONLY = {"read_reference", "read_samples"}
"""Functions that are named only for faults which the command line cannot make."""


class Text(NamedTuple):
    place: str
    words: str


def texts_in(node, place):
    """Each string that the code can show, with X for the values of an f-string. Docstrings are left out."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return
        case ast.Constant(value=str(words)):
            yield Text(f"{place}:{node.lineno}", words)
            return
        case ast.JoinedStr(values=parts):
            words = "".join(part.value if isinstance(part, ast.Constant) else "X" for part in parts)
            yield Text(f"{place}:{node.lineno}", words)
            children = [part for part in parts if not isinstance(part, ast.Constant)]
        case _:
            children = ast.iter_child_nodes(node)
    for child in children:
        yield from texts_in(child, place)


@pytest.fixture(scope="module")
def library_texts():
    files = [file for file in PACKAGE.rglob("*.py") if PACKAGE / "cli" not in file.parents]
    trees = {file.relative_to(PACKAGE): ast.parse(file.read_text(encoding="utf-8")) for file in files}
    return [text for place, tree in trees.items() for text in texts_in(tree, place)]


def named(pattern, texts):
    """Each name that the texts give in this form, with one place that has it."""
    return {found["name"]: text.place for text in texts for found in pattern.finditer(text.words)}


def public_parameters():
    public = [getattr(rsclass, name) for name in rsclass.__all__]
    callables = [value for value in public if not (inspect.isclass(value) and issubclass(value, Exception))]
    return {name for value in [*callables, PredictedMap.write] for name in inspect.signature(value).parameters}


def test_each_option_in_a_message_is_a_public_parameter(library_texts):
    options = named(OPTION, library_texts)
    assert {"priors", "roi_nodata", "n_clusters", "overwrite"} <= options.keys()
    parameters = public_parameters()
    assert not {name: place for name, place in options.items() if name not in parameters}


def test_each_option_in_a_message_has_a_flag(library_texts):
    flags = {spelling for command in program.commands.values() for option in command.params for spelling in option.opts}
    assert not {name: place for name, place in named(OPTION, library_texts).items() if flag(name) not in flags}


def test_each_function_in_a_message_is_public_and_has_a_command(library_texts):
    functions = named(FUNCTION, library_texts)
    assert "assess" in functions
    for name, place in functions.items():
        assert name in rsclass.__all__, place
        command = for_command_line(f"`{name}()`").strip("'")
        assert command in program.commands or name in PYTHON_ONLY, place


def test_no_library_text_holds_a_flag(library_texts):
    assert FLAG.search("Add --overwrite.")
    assert not [text for text in library_texts if FLAG.search(text.words)]


@pytest.mark.parametrize(
    ("in_python", "in_the_shell"),
    [
        ("Add `overwrite=True`.", "Add --overwrite."),
        ("Use `match='id'`, or `roi_nodata=0`.", "Use --match id, or --roi-nodata 0."),
        ("Give `class_field='land cover'`.", "Give --class-field 'land cover'."),
        ("`n_clusters=`, `n_neighbors=3` and `n_init=`", "--clusters, --neighbors 3 and --starts"),
        ("Run `filter_map()`, then `assess()`.", "Run 'filter', then 'assess'."),
    ],
)
def test_the_shells_words(in_python, in_the_shell):
    assert for_command_line(in_python) == in_the_shell


def test_one_fault_is_told_in_each_callers_words(cli, samples):
    with pytest.raises(rsclass.InputError) as raised:
        rsclass.MaximumLikelihood(priors="water=2").fit(samples)
    assert "`priors=`" in str(raised.value)
    assert "--priors" not in str(raised.value)
    assert raised.value.options == ["priors"]

    shown = cli.fails("classify", OLINDA, "--rois", TRAINING, "-o", "map.tif", "--priors", "water=2")
    assert "--priors" in shown
    assert "`" not in shown


def test_an_error_lists_each_of_its_options_once():
    error = rsclass.InputError("Add `roi_nodata=0` or `roi_nodata='none'`, or name a `class_field=` for `assess()`.")
    assert error.options == ["roi_nodata", "class_field"]
    assert rsclass.InputError("The file is empty.").options == []


def test_a_setting_of_another_method_is_refused_by_its_flag(cli):
    shown = cli("classify", OLINDA, "--rois", TRAINING, "-o", "map.tif", "--neighbours", 3, status=2).stderr
    assert "--neighbors belongs to -m knn, not to maxlik." in shown
