"""GDAL's sieve and polygonizer, as an analyst would call them. It runs in a Python that has GDAL's own bindings."""

import sys

from osgeo import gdal, ogr

gdal.UseExceptions()


def sieve(source, output, size):
    """As gdal_sieve.py, but compressed as rsclass's maps are."""
    band = source.GetRasterBand(1)
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"]
    driver = gdal.GetDriverByName("GTiff")
    out = driver.Create(output, source.RasterXSize, source.RasterYSize, 1, band.DataType, options)
    out.SetGeoTransform(source.GetGeoTransform())
    out.SetSpatialRef(source.GetSpatialRef())
    gdal.SieveFilter(band, band.GetMaskBand(), out.GetRasterBand(1), int(size), 4)


def polygonize(source, output):
    """As gdal_polygonize.py, but in one transaction, which some of its versions do without."""
    band = source.GetRasterBand(1)
    out = ogr.GetDriverByName("GPKG").CreateDataSource(output)
    layer = out.CreateLayer("regions", source.GetSpatialRef(), ogr.wkbPolygon)
    layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
    layer.StartTransaction()
    gdal.Polygonize(band, band.GetMaskBand(), layer, 0)
    layer.CommitTransaction()


if __name__ == "__main__":
    job, path, *arguments = sys.argv[1:]
    {"sieve": sieve, "polygonize": polygonize}[job](gdal.Open(path), *arguments)
