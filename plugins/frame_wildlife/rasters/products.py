"""The units and the credit of the climate products whose files are known by their names."""

import re

from frame_wildlife.rasters.geotiff import GeoTiff, Tags
from frame_wildlife.rasters.names import CHELSA_1, CHELSA_2, TEMPERATURES, WORLDCLIM_1, WORLDCLIM_2

KELVIN = 273.15
_CHELSA = (
    "Karger, D. N. et al. (2017). Climatologies at high resolution for the earth's land surface"
    " areas. Scientific Data 4, 170122."
)
CITATIONS = {
    WORLDCLIM_1: "Hijmans, R. J. et al. (2005). Very high resolution interpolated climate surfaces"
    " for global land areas. International Journal of Climatology 25, 1965-1978.",
    WORLDCLIM_2: "Fick, S. E. and Hijmans, R. J. (2017). WorldClim 2: new 1-km spatial resolution"
    " climate surfaces for global land areas. International Journal of Climatology 37, 4302-4315.",
    CHELSA_1: _CHELSA,
    CHELSA_2: _CHELSA,
}


def usual_units(product: str, variable: str, raster: GeoTiff, band: int) -> Tags | None:
    """What turns a band into °C or mm, where it is packed as its product packs and has no tags.

    A copy in floating point may have been unpacked by whatever cropped it, so it is left alone.
    """
    number = re.fullmatch(r"bio(\d+)", variable)
    if not number or raster.dtype.kind == "f" or raster.is_scaled([band]):
        return None
    if product == CHELSA_1 and int(number[1]) <= 11:
        return Tags(scale=0.1)
    if product == CHELSA_2:
        # No place on Earth is 100 °C warm, so such values are tenths of a kelvin.
        in_kelvin = variable in TEMPERATURES and raster.typical(band) > 1000
        if in_kelvin or variable not in TEMPERATURES:
            return Tags(scale=0.1, offset=-KELVIN * in_kelvin)
    return None
