"""Spectral Python, which works on a whole image in memory.

Usage: spectral_script.py maxlik|mahalanobis SCENE MASK OUTPUT
"""

import sys

import rasterio
import spectral

method, scene, mask, output = sys.argv[1:]
spectral.settings.show_progress = False
with rasterio.open(scene) as source, rasterio.open(mask) as labels:
    image, profile = source.read().transpose(1, 2, 0), source.profile
    classes = spectral.create_training_classes(image, labels.read(1))
kind = spectral.GaussianClassifier if method == "maxlik" else spectral.MahalanobisDistanceClassifier
result = kind(classes).classify_image(image) * image.all(axis=2)
with rasterio.open(output, "w", **profile | {"count": 1, "dtype": "uint8", "compress": "deflate", "zlevel": 1}) as out:
    out.write(result.astype("uint8"), 1)
