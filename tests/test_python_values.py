"""What scripts do with the values that rsclass takes and returns."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import OLINDA, TRAINING

import rsclass


def test_counts_are_an_array_to_pandas(olinda_map):
    codes = olinda_map.legend.codes
    table = pd.DataFrame(index=codes).assign(pixels=olinda_map.counts)
    assert table["pixels"].tolist() == np.bincount(olinda_map.to_numpy().ravel(), minlength=256)[codes].tolist()


def test_counts_keep_their_names_until_they_are_reordered(olinda_map):
    counts = olinda_map.counts
    water = np.count_nonzero(olinda_map.to_numpy() == 1)
    assert copy.deepcopy(counts)["water"] == pickle.loads(pickle.dumps(counts))["water"] == water
    assert "water" in counts
    assert water in counts
    counts.sort()
    with pytest.raises(rsclass.InputError, match="has no names"):
        counts["water"]


def test_the_model_of_a_copied_map_knows_its_training_pixels(olinda_map):
    model = pickle.loads(pickle.dumps(olinda_map)).model
    with pytest.raises(rsclass.InputError, match="trained the model"):
        rsclass.assess(rsclass.classify(OLINDA, model), TRAINING)


@pytest.mark.parametrize("scenes", [lambda: OLINDA.parent.glob("*.tif"), lambda: str(OLINDA), lambda: OLINDA])
def test_a_batch_takes_any_iterable_or_one_path(model, scenes):
    rsclass.classify_many(scenes(), model, "maps")
    assert Path("maps/olinda_classes.tif").exists()


@pytest.mark.parametrize("scenes", [list, lambda: [rsclass.open_scene(OLINDA)]])
def test_a_batch_of_no_paths_is_refused(model, scenes):
    with pytest.raises(rsclass.InputError, match="scenes"):
        rsclass.classify_many(scenes(), model, "maps")
