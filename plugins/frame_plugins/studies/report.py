"""A sweep's `report.html`: one file, which needs no network."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from frame_plugins.studies.plots import plots
from frame_plugins.studies.summary import Results
from frame_plugins.studies.tables import tables


def html(results: Results) -> str:
    source = files("frame_plugins.studies").joinpath("report.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    return template.render(results=results, tables=list(tables(results)), plots=plots(results))
