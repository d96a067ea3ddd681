"""A .npy or .mat file as a product."""

from dataclasses import replace
from pathlib import Path

import xarray

from rsclass.io.array_files import read_array_file
from rsclass.scenes.products.arrays import describe_array
from rsclass.scenes.products.product import Product


def describe_array_file(path: Path, *, is_labels: bool) -> Product:
    values = read_array_file(path, dimensions=2 if is_labels else 3)
    product = describe_array(xarray.DataArray(values, dims=("band", "y", "x")))
    return replace(product, name=path.name, files=(str(path.absolute()),))
