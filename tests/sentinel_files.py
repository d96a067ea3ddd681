"""Whole Sentinel-2 and HLS products, laid out as the real ones are."""

import zipfile
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

CRS = "EPSG:32633"
WEST, NORTH = 399_960, 5_100_000
METRES = {
    "B01": 60, "B02": 10, "B03": 10, "B04": 10, "B05": 20, "B06": 20, "B07": 20,
    "B08": 10, "B8A": 20, "B09": 60, "B10": 60, "B11": 20, "B12": 20,
}  # fmt: skip
USUAL = ["B02", "B03", "B04", "B08", "B11", "B12"]
TILE = "T33TUL_20230615T100031"
VEGETATION = 4


def transform(metres):
    return Affine(metres, 0, WEST, 0, -metres, NORTH)


def write_jp2(path, values, metres, block=None):
    values = values.reshape(-1, *values.shape[-2:])
    count, height, width = values.shape
    block = block or {10: 1024, 20: 640, 60: 192}[metres]
    path.parent.mkdir(parents=True, exist_ok=True)
    profile = {"count": count, "height": height, "width": width, "dtype": values.dtype, "crs": CRS}
    options = {"quality": 100, "reversible": True, "blockxsize": block, "blockysize": block}
    with rasterio.open(path, "w", "JP2OpenJPEG", transform=transform(metres), **profile, **options) as file:
        file.write(values)


def coarsened(values, factor):
    height, width = values.shape
    return values.reshape(height // factor, factor, width // factor, factor).mean(axis=(1, 3)).round().astype("u2")


def metadata(level, baseline, images, cloud_percent=20):
    prefix, offset_tag = ("BOA_", "BOA_ADD_OFFSET") if level == "2A" else ("", "RADIO_ADD_OFFSET")
    offsets = "".join(f'<{offset_tag} band_id="{number}">-1000</{offset_tag}>' for number in range(13))
    files = "".join(f"<IMAGE_FILE>{image}</IMAGE_FILE>" for image in images)
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<n1:Level-{level}_User_Product xmlns:n1="urn:example:product">
  <n1:General_Info>
    <Product_Info>
      <PRODUCT_START_TIME>2023-06-15T10:00:31.024Z</PRODUCT_START_TIME>
      <PROCESSING_BASELINE>{baseline}</PROCESSING_BASELINE>
      <Datatake><SPACECRAFT_NAME>Sentinel-2A</SPACECRAFT_NAME></Datatake>
      <Product_Organisation><Granule_List><Granule>{files}</Granule></Granule_List></Product_Organisation>
    </Product_Info>
    <Product_Image_Characteristics>
      <{prefix}QUANTIFICATION_VALUE unit="none">10000</{prefix}QUANTIFICATION_VALUE>
      {offsets if float(baseline) >= 4 else ""}
    </Product_Image_Characteristics>
  </n1:General_Info>
  <n1:Quality_Indicators_Info>
    <Cloud_Coverage_Assessment>{cloud_percent}</Cloud_Coverage_Assessment>
  </n1:Quality_Indicators_Info>
</n1:Level-{level}_User_Product>"""


def cloud_polygons(boxes):
    """GML for boxes of 60 m pixels, each as column, row, width and height."""
    members = ""
    for col, row, width, height in boxes:
        corners = [(col, row), (col + width, row), (col + width, row + height), (col, row + height), (col, row)]
        positions = " ".join(f"{WEST + 60 * x} {NORTH - 60 * y}" for x, y in corners)
        ring = f'<gml:LinearRing><gml:posList srsDimension="2">{positions}</gml:posList></gml:LinearRing>'
        polygon = f"<gml:Polygon><gml:exterior>{ring}</gml:exterior></gml:Polygon>"
        members += f"<eop:MaskFeature><eop:extentOf>{polygon}</eop:extentOf></eop:MaskFeature>"
    spaces = 'xmlns:eop="http://www.opengis.net/eop/2.0" xmlns:gml="http://www.opengis.net/gml/3.2"'
    return f"<eop:Mask {spaces}><eop:maskMembers>{members}</eop:maskMembers></eop:Mask>"


def write_safe(bands, *, level="2A", baseline="05.09", classes=None, cloud_boxes=(), block=None, folder="."):
    """`bands` holds reflectance × 10,000 at each band's own resolution, with 0 for nodata. `classes` is SCL."""
    root = Path(folder) / f"S2A_MSIL{level}_20230615T100031_N{baseline.replace('.', '')}_R122_T33TUL_20230615T1.SAFE"
    granule = f"GRANULE/L{level}_T33TUL_A041678_20230615T100609"
    offset = 1000 if float(baseline) >= 4 else 0
    size = np.array(bands["B02"].shape)
    images = []

    def add(name, values, metres):
        place = f"R{metres}m/{TILE}_{name}_{metres}m" if level == "2A" else f"{TILE}_{name}"
        images.append(f"{granule}/IMG_DATA/{place}")
        write_jp2(root / f"{images[-1]}.jp2", values, metres, block)

    for name, values in bands.items():
        stored = np.where(values > 0, values + offset, 0).astype("u2")
        add(name, stored, METRES[name])
        if level == "2A" and METRES[name] == 10 and name != "B08":
            add(name, coarsened(stored, 2), 20)
    (root / granule / "QI_DATA").mkdir()
    if level == "2A":
        add("SCL", np.full(size // 2, VEGETATION, "u1") if classes is None else classes, 20)
    elif offset:
        marks = np.zeros((3, *size // 6), "u1")
        marks[2, -1] = 1  # snow
        for number, (col, row, width, height) in enumerate(cloud_boxes):
            marks[number % 2, row : row + height, col : col + width] = 1
        write_jp2(root / granule / "QI_DATA/MSK_CLASSI_B00.jp2", marks, 60)
    else:
        (root / granule / "QI_DATA/MSK_CLOUDS_B00.gml").write_text(cloud_polygons(cloud_boxes))
    (root / f"MTD_MSIL{level}.xml").write_text(metadata(level, baseline, images))
    return root


def zipped(root, compression=zipfile.ZIP_STORED):
    path = root.with_suffix(".zip")
    with zipfile.ZipFile(path, "w", compression) as bundle:
        for file in sorted(root.rglob("*")):
            bundle.write(file, file.relative_to(root.parent))
    return path


def write_hls(kind, reflectance, fmask, **place):
    """`reflectance` × 10,000 holds the six usual bands. The others, and the angles, get values of their own."""
    usual = {"L30": "B02 B03 B04 B05 B06 B07", "S30": "B02 B03 B04 B8A B11 B12"}[kind].split()
    others = {"L30": "B01 B09 B10 B11", "S30": "B01 B05 B06 B07 B08 B09 B10"}[kind].split()
    layers = {name: np.full(fmask.shape, 77, "i2") for name in [*others, "SZA", "SAA", "VZA", "VAA"]}
    layers |= dict(zip(usual, reflectance.astype("i2"))) | {"Fmask": fmask}
    folder = Path(kind)
    folder.mkdir()
    height, width = fmask.shape
    for name, values in layers.items():
        profile = {"crs": CRS, "transform": transform(30), "nodata": 255 if name == "Fmask" else -9999} | place
        path = folder / f"HLS.{kind}.T33TUL.2023166T100031.v2.0.{name}.tif"
        with rasterio.open(path, "w", "GTiff", width, height, 1, dtype=values.dtype, **profile) as file:
            file.write(values, 1)
            if name.startswith("B"):
                file.scales = [0.01 if kind == "L30" and name in ("B10", "B11") else 0.0001]
    return folder
