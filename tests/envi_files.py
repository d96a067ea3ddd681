"""The boxes of `helpers.stripe_boxes`, in ENVI's ROI formats."""

import struct

import numpy as np
from helpers import CRS, NAMES, TRANSFORM
from rasterio.crs import CRS as Crs

COLORS = ["255,0,0", "0,255,0", "0,0,255"]


def _pixels(k):
    return [(20 * k + 4 + c, top + r) for top in (4, 30) for r in range(8) for c in range(10)]


def _rings(k, inset=0.0):
    left, right = 20 * k + 4 + inset, 20 * k + 14 - inset
    spans = [(top + inset, top + 8 - inset) for top in (4, 30)]
    return [[(left, a), (right, a), (right, b), (left, b), (left, a)] for a, b in spans]


def ascii_rois(interleaved=False):
    title, heads, blocks = ";   ID    X    Y      Map X       Map Y   B1", [], []
    for k, name in enumerate(NAMES):
        heads.append(f";\n; ROI name: {name}\n; ROI rgb value: {{{COLORS[k]}}}\n; ROI npts: 160  ")
        rows = (
            "{}\t{} {} {:.2f} {:.2f} 7".format(n, c + 1, r + 1, *TRANSFORM @ (c, r))
            for n, (c, r) in enumerate(_pixels(k), 1)
        )
        blocks.append("\n".join(rows) + "\n")
    parts = (
        [part for pair in zip(heads, blocks) for part in (pair[0], title, pair[1])]
        if interleaved
        else [*heads, title, *blocks]
    )
    return "\n".join(["; Number of ROIs: 3", "; File Dimension: 60 x 48", *parts]).replace("\n", "\r\n").encode()


def binary_rois(points=False):
    data = b"JoeB" + struct.pack(">i", 3)
    for k, name in enumerate(NAMES):
        data += struct.pack(">2i", len(name), len(name)) + name.encode() + bytes(-len(name) % 4)
        data += struct.pack(">7ifi", 60, 48, 0, 160, k + 2, 0, 45, 0.1, 128) + bytes(128)
        if points:
            data += struct.pack(">165i", 0, 0, 0, 160, 3, *(60 * r + c for c, r in _pixels(k)))
            continue
        data += struct.pack(">4i", 0, 2, 0, 0)
        data += b"".join(struct.pack(">2i10f", 5, 4, *np.transpose(ring).ravel()) for ring in _rings(k))
    return data


def xml_rois(pixels=False):
    system, text = Crs.from_string(CRS).to_wkt(version="WKT1_ESRI"), ""
    for k, name in enumerate(NAMES):
        if pixels:
            reference = f"coordSys={{{system}}} tiePoint=0,0,500000,5000000 pixelSize=30,30 dims=60,48 rotation=0"
            listed = " ".join(map(str, np.ravel(_pixels(k))))
            body = f"<PixelDef><SpatialRef>{reference}</SpatialRef><Coordinates>\n{listed}\n</Coordinates></PixelDef>"
        else:  # the outline passes the outer pixels' centres by, but ENVI 5 takes those pixels
            rings = (" ".join("{} {}".format(*TRANSFORM @ xy) for xy in ring) for ring in _rings(k, 0.9))
            shapes = "".join(
                f"<Polygon><Exterior><LinearRing><Coordinates>{r}</Coordinates></LinearRing></Exterior></Polygon>"
                for r in rings
            )
            body = f"<GeometryDef><CoordSysStr>{system}</CoordSysStr>{shapes}</GeometryDef>"
        text += f'<Region name="{name}" color="{COLORS[k]}">{body}</Region>\n'
    return f'<?xml version="1.0"?>\n<RegionsOfInterest version="1.1">\n{text}</RegionsOfInterest>'.encode()
