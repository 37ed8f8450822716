"""What a layer's name says: its variable, its scenario, and whose product it is.

WorldClim and CHELSA name one variable differently for today and for the future, so layers are
paired by `variable_key`, and never by their spelling.
"""

import re
from typing import NamedTuple

from frame_wildlife.tables.cells import name_key

WORLDCLIM_1, WORLDCLIM_2 = "WorldClim 1.4", "WorldClim 2"
CHELSA_1, CHELSA_2 = "CHELSA 1", "CHELSA 2"
TEMPERATURES = ("bio1", "bio5", "bio6", "bio8", "bio9", "bio10", "bio11")
FIRST_FUTURE_YEAR = 2030

_PERIOD = r"(?<!\d)(?:20\d\d[-_])?(?:20[3-9]\d|2100)s?(?![\da-z])"
_PATHWAY = r"(?<![a-z])(?:ssp|rcp)[\W_]?\d(?:[-_.]?\d){0,2}(?!\d)"
_OTHER_TIME = r"future|(?<![a-z])(?:lgm|midholocene)(?![a-z])"
_MODEL = (
    r"(?<![a-z\d])(?:access|bcc|canesm|ccsm|cesm|cmcc|cnrm|ec-earth|fio|gfdl|giss|hadgem|inm|ipsl"
    r"|miroc|mpi|mri|noresm|ukesm)(?:[-\d][-a-z\d]*)?(?![a-z])"
)
_SCENARIO = re.compile(f"{_PERIOD}|{_PATHWAY}|{_OTHER_TIME}", re.I)
_ABOUT_SCENARIO = re.compile(f"{_MODEL}|{_SCENARIO.pattern}", re.I)
_TODAY = re.compile(
    r"(?<![a-z])(current|present|today|baseline|historical)(?![a-z])|(?<!\d)19\d\d[-_]20[0-2]\d",
    re.I,
)
_BIOCLIM = re.compile(r"(?<![a-z])bio(?:c|clim)?[\W_]?0?(1\d|[1-9])(?!\d)", re.I)
_STATISTIC = re.compile(
    r"(?<![a-z])(sd|std|stdev|cv|var|anom\w*|diff|delta|change|trend|min|max|range|sq|squared)"
    r"(?![a-z])",
    re.I,
)
_WORLDCLIM_2 = re.compile(
    r"wc2[._]\d_[\d.]+[ms]_(?P<variable>[a-z]+)"
    r"(?:_(?P<scenario>[-a-z\d]+_ssp\d+_\d{4}-\d{4}))?(?:_(?P<number>\d\d?)(?![\da-z]))?",
    re.I,
)
_WORLDCLIM_1 = re.compile(r"([a-z]{2})(?:(26|45|60|85)bi(50|70)|(lgm|mid)bi)(\d\d?)", re.I)
_CHELSA_1 = re.compile(r"chelsa_bio(?:10_|_mon_.*nc_)0?(\d\d?)(?!\d)", re.I)
_CHELSA_2 = re.compile(r"chelsa|v\.?2\.\d", re.I)
_BANDS = {"bio": 19, "tmin": 12, "tmax": 12, "tavg": 12, "prec": 12}

# The best measure of warmth comes first. ANUCLIM's bc01 is WorldClim's bio1.
_WARMTH = [
    r"[a-z]*(bio|bc)0?1",
    r"(mean|annual|ann|air)*(temp|temperature|tmp|tas|tavg|tmean|mat|t2m|sst)(mean|annual|ann)*",
    *(rf"[a-z]*(bio|bc)0?{number}" for number in (10, 5, 11, 6, 8, 9)),
    r"(?!.*(range|rng|season|diurnal|std|sd))(.*temp.*|(tmp|tas|tave|tavg|tmax|tmin).*|gdd.*|ddeg)",
]


class Meaning(NamedTuple):
    variable: str
    scenario: str = ""
    """Empty for today's layers, and for those whose names do not say."""
    product: str = ""


def meaning(name: str) -> Meaning:
    # Version 2.0 put the size of the cells after the variable.
    if found := _WORLDCLIM_2.search(re.sub(r"(wc2\.0)(_bio)(_[\d.]+[ms])", r"\1\3\2", name)):
        variable = found["variable"].lower().replace("bioc", "bio")
        number = str(int(found["number"])) if found["number"] else ""
        return Meaning(variable + number, (found["scenario"] or "").replace("_", " "), WORLDCLIM_2)
    if found := _WORLDCLIM_1.fullmatch(name):
        model, pathway, year, past, number = found.groups()
        scenario = f"{model} {past}" if past else f"{model} rcp{pathway} 20{year}"
        return Meaning(f"bio{int(number)}", scenario, WORLDCLIM_1)
    scenario = scenario_in(name)
    if found := _CHELSA_1.search(name):
        return Meaning(f"bio{found[1]}", scenario, CHELSA_1)
    if "chelsa" in name.lower() and re.search(r"(?i)v\.?2\.\d|1981.2010|ssp\d", name):
        return Meaning(_bare(_CHELSA_2.sub("", name)), scenario, CHELSA_2)
    return Meaning(_bare(name), scenario) if scenario else Meaning(name)


def band_meaning(stem: str, description: str, number: int, count: int) -> Meaning:
    """Of one among `count` bands. `description` is empty unless it tells the band from the rest."""
    whole, own = meaning(stem), meaning(description or f"{stem}_{number}")
    if whole.product == WORLDCLIM_2 and whole.variable in _BANDS:
        if numbered := re.search(r"(?<!\d)\d\d?$", description):
            return whole._replace(variable=f"{whole.variable}{int(numbered[0])}")
        if not description:  # A part of the bands, with no names, could be any of them.
            complete = count == _BANDS[whole.variable]
            return whole._replace(
                variable=f"{whole.variable}{'' if complete else '_band_'}{number}"
            )
    if not description and whole.scenario:
        return whole._replace(variable=f"{whole.variable}_{number}")
    scenario = stem if whole.scenario and not whole.product else whole.scenario
    return own._replace(scenario=own.scenario or scenario)


def variable_key(name: str) -> str:
    """The same for all names of one variable, such as `BIO_01` and `wc2.1_10m_bio_1`."""
    return name_key(_bare(meaning(name).variable))


def is_bioclimatic(name: str) -> bool:
    return bool(re.fullmatch(r"bio\d+", variable_key(name)))


def warmth_among(quantities: list[str]) -> str | None:
    """The variable that best says how warm a place is, by its name."""
    keys = {variable_key(name): name for name in quantities}
    return next((keys[key] for each in _WARMTH for key in keys if re.fullmatch(each, key)), None)


def scenario_in(text: str) -> str:
    """Its model, pathway and period, if it names a pathway or a time other than today."""
    return " ".join(_ABOUT_SCENARIO.findall(text)) if _SCENARIO.search(text) else ""


def period_in(text: str) -> str:
    found = re.search(_PERIOD, text, re.I)
    return found[0].replace("_", "-") if found else ""


def _bare(name: str) -> str:
    """Without the words that say when."""
    if (found := _BIOCLIM.search(name)) and not _STATISTIC.search(name):
        return f"bio{found[1]}"
    rest = _TODAY.sub("", _ABOUT_SCENARIO.sub("", name) if _SCENARIO.search(name) else name)
    return re.sub(r"([\W_])[\W_]+", r"\1", rest).strip("_-. ") or name
