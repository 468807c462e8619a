"""A result as one HTML file that needs no server, database or network."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template import Context, Engine

from analysis.presentation.page import result_context
from analysis.result import Result

STYLES = (
    "tiebreak/static/tiebreak/pico.min.css",
    "tiebreak/static/tiebreak/base.css",
    "analysis/static/analysis/results.css",
    "analysis/static/analysis/queries.css",
)
SCRIPTS = ("plotly/package_data/plotly.min.js", "analysis/static/analysis/charts.js")


def render_report(result: Result) -> str:
    return render_alone("analysis/report.html", result_context(result))


def render_alone(name: str, context: dict[str, Any], *more_styles: str) -> str:
    if not settings.configured:
        # The product's own settings would create a home folder, which a report has no use for.
        settings.configure(USE_I18N=False)
    # A wheel carries the templates inside the project's package; a checkout keeps them at its root.
    folders = [_locate("tiebreak/templates"), _locate("analysis/../templates")]
    template = Engine(dirs=[str(folder) for folder in folders]).get_template(name)
    assets = {"styles": map(_read, STYLES + more_styles), "scripts": map(_read, SCRIPTS)}
    return template.render(Context(context | assets))


def _locate(resource: str) -> Path:
    package, path = resource.split("/", 1)
    return Path(str(files(package)), path).resolve()


def _read(resource: str) -> str:
    return _locate(resource).read_text(encoding="utf-8")
