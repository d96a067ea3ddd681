"""Build test scenes of any size and layout from the bundled sample."""

from pathlib import Path

import numpy as np
import rasterio
import rasterio.warp
from rasterio.windows import Window

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "scenes" / "olinda.tif"
TRAINING = ROOT / "training_rois" / "olinda_training.geojson"
VALIDATION = ROOT / "training_rois" / "olinda_validation.geojson"
FULL = (7751, 6931)
DEFLATE = {"tiled": True, "blockxsize": 256, "blockysize": 256, "compress": "deflate"}


def _mirror(positions, size):
    folded = positions % (2 * size)
    return np.minimum(folded, 2 * size - 1 - folded)


def make_scene(path, size=FULL, bands=6, dtype="uint8", footprint=True, seed=0, **layout):
    """Mirror the sample outward from the centre, with ±2 DN of noise, inside a Landsat-like footprint.

    The sample keeps its place on the ground, so its ROIs apply. Other band counts interpolate its spectra.
    """
    path = Path(path)
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(SAMPLE) as source:
        sample, crs, transform = source.read(), source.crs, source.transform
    weights = np.array([np.interp(np.linspace(0, 5, bands), range(6), unit) for unit in np.eye(6)])
    sample = np.einsum("bn,byx->nyx", weights, sample).round().astype(np.int16)
    width, height = size
    left, top = max(0, (width - sample.shape[2]) // 2), max(0, (height - sample.shape[1]) // 2)
    transform = transform @ rasterio.Affine.translation(-left, -top)
    scale = {"uint8": 1, "uint16": 100, "float32": np.float32(1 / 255)}[dtype]
    random = np.random.default_rng(seed)
    draft = path.with_suffix(".part")
    profile = {"width": width, "height": height, "count": bands, "dtype": dtype, "nodata": 0}
    with rasterio.open(
        draft, "w", "GTiff", crs=crs, transform=transform, photometric="minisblack", **profile, **layout
    ) as out:
        cols = np.arange(width)
        for start in range(0, height, 256):
            rows = np.arange(start, min(start + 256, height))
            strip = sample[:, _mirror(rows - top, sample.shape[1])][:, :, _mirror(cols - left, sample.shape[2])]
            strip = np.clip(strip + random.integers(-2, 3, strip.shape, np.int8), 1, 255).astype(dtype) * scale
            if footprint:
                x, y = cols / width - 0.5, rows[:, None] / height - 0.5
                strip *= np.maximum(abs(0.98 * x + 0.2 * y), abs(0.98 * y - 0.2 * x)) < 0.419
            out.write(strip, window=Window(0, start, width, len(rows)))
    return draft.replace(path)


def relabel(scene, crs, home):
    """Give a scene another CRS, in place. The pixels at its centre stay where the profile `home` has them."""
    with rasterio.open(scene, "r+") as dataset:
        col, row = dataset.width / 2, dataset.height / 2
        corners = [home["transform"] @ (col + step, row + step) for step in (-100, 100)]
        (left, right), (top, bottom) = rasterio.warp.transform(home["crs"], crs, *zip(*corners))
        steps = rasterio.Affine((right - left) / 200, 0, left, 0, (bottom - top) / 200, top)
        dataset.transform = (
            home["transform"] if crs == home["crs"] else steps @ rasterio.Affine.translation(100 - col, 100 - row)
        )
        dataset.crs = crs
    return scene
