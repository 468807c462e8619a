import math
import tempfile
from pathlib import Path
from typing import Any

import click
import msgspec
import pydantic

from analysis.planning.forecast import Forecast, forecast
from analysis.planning.inputs import NO_HISTORY, profiled
from analysis.planning.interleaving import Outlook, as_ab_test, outlook
from analysis.planning.model import Model
from analysis.planning.outlook_words import OutlookWords
from analysis.planning.profile import Profile
from analysis.planning.question import Question
from analysis.planning.words import describe
from assignment.metrics import BUILT_IN, DEFAULT_GUARDRAILS, DEFAULT_PRIMARY, Metric
from assignment.plan import MAX_VARIANTS, Guardrail, Interleaving, Plan, Trigger
from ingest.errors import InputError
from tiebreak.commands.progress import progress_bar

DIRECTED = [key for key, metric in BUILT_IN.items() if metric.better != "neither"]


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < 1e12:
        raise click.BadParameter(f"{text!r} is not a positive number, such as 0.01")
    return number


def _split(text: str) -> dict[str, float]:
    """Shares such as 90,10 or 90/10, or named as for `analyze`."""
    parts = [part.rpartition("=") for part in text.replace("/", ",").replace(":", ",").split(",")]
    usual = (
        ["control", "treatment"] if len(parts) == 2 else ["control", *(f"variant {n}" for n in range(1, len(parts)))]
    )
    split = {
        name.strip() or default: _positive(share.strip().removesuffix("%"))
        for (name, _, share), default in zip(parts, usual, strict=True)
    }
    if not 2 <= len(split) == len(parts) <= MAX_VARIANTS:
        raise click.BadParameter(f"give one share each for 2 to {MAX_VARIANTS} variants, as in 90,10")
    return split


def _guardrail(text: str) -> Guardrail:
    key, _, margin = text.partition("=")
    key = click.Choice(DIRECTED, case_sensitive=False).convert(key.strip(), None, None)
    if not margin and BUILT_IN[key].unit != "rate":
        raise click.BadParameter(f"only rates have a default margin, so write {key}=MARGIN")
    return Guardrail(key, _positive(margin) if margin else None)


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--mde",
    type=_positive,
    metavar="X",
    help="The effect to find: 0.01 is one point. With a trigger, on triggered searches.",
)
@click.option("--days", type=int, help="Find the effect that these days can show.")
@click.option("--users", type=int, help="Find the effect that these users, in all, can show.")
@click.option("--baseline", type=float, help="The metric's value, to plan without history.")
@click.option("--std", type=float, help="With --baseline, the standard deviation of a metric that is not a rate.")
@click.option("--weekly-users", type=int, help="With --baseline, the unique users of one week, to count days.")
@click.option(
    "--primary",
    "--metric",
    type=click.Choice(DIRECTED, False),
    metavar="METRIC",
    help=f"The metric that decides. Default: {DEFAULT_PRIMARY}.",
)
@click.option(
    "--guardrail",
    "guardrails",
    type=_guardrail,
    multiple=True,
    metavar="METRIC[=MARGIN]",
    help="Add a guardrail to the default four, or set one's margin.",
)
@click.option(
    "--split",
    type=_split,
    default="50,50",
    metavar="N,N,...",
    help="The variants' shares, control first. Default: 50,50.",
)
@click.option("--traffic", type=float, default=100, help="The percentage of all users who take part. Default: 100.")
@click.option(
    "--trigger-rate",
    "--differing",
    type=float,
    help="The share of searches that the change affects, or on which the rankers differ, such as 0.2.",
)
@click.option("--interleaving", is_flag=True, help="Plan an interleaving experiment, beside an A/B test.")
@click.option("--preference", type=float, help="With --interleaving, the lead to find. Default: 0.04, or 52% to 48%.")
@click.option("--correlation", type=float, help="Within pairs, for the paired design's row. Default: 0.8.")
@click.option("--power", type=float, help="How often the effect should ship. Default: 0.8.")
@click.option("--plain", is_flag=True, help="The textbook test: one look, no covariates and no guardrails.")
@click.option("--json", "as_json", is_flag=True, help="Print the plan as JSON.")
def power(
    files: tuple[Path, ...],
    mde: float | None,
    primary: str | None,
    guardrails: tuple[Guardrail, ...],
    split: dict[str, float],
    traffic: float,
    interleaving: bool,
    plain: bool,
    as_json: bool,
    **asked: Any,
) -> None:
    """Plan an experiment's users and days, or the effect it can find.

    It plans from the stored history, from event files, or from a baseline.

    \b
    tiebreak power --mde 0.02 --trigger-rate 0.2
    tiebreak power events.jsonl --days 14
    tiebreak power --baseline 0.40 --mde 0.01 --plain
    tiebreak power --interleaving --preference 0.04 --differing 0.5
    """
    question = _question(asked)
    _check(question, files, traffic)
    margins = dict.fromkeys(DEFAULT_GUARDRAILS) | {guardrail.metric: guardrail.margin for guardrail in guardrails}
    plan = Plan(
        experiment="",
        split=split,
        primary_metric=primary or DEFAULT_PRIMARY,
        guardrails=tuple(Guardrail(*pair) for pair in margins.items()),
        trigger=Trigger("flag") if question.trigger_rate else None,
        interleaving=Interleaving() if interleaving else None,
        mde=mde,
        plain=plain,
    )
    if interleaving and (primary or guardrails):
        raise click.UsageError("Interleaving is planned on satisfied clicks, with no other metric or guardrail.")
    if question.preference and not interleaving:
        raise click.UsageError("--preference goes with --interleaving.")
    if interleaving:
        plan = as_ab_test(plan, question)
    if question.std and not primary:
        plan = _for_any_number(plan)
    profile = _profile(files, plan, question.trigger_rate) if question.baseline is None else None
    model = Model(plan, question, profile, traffic)
    answer = outlook(model) if interleaving else forecast(model)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(answer)))
    elif isinstance(answer, Outlook):
        _show_outlook(OutlookWords(answer))
    else:
        _show(answer, model)


def _question(asked: dict[str, Any]) -> Question:
    try:
        return Question.model_validate({name: value for name, value in asked.items() if value is not None})
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        option = "--" + str(first["loc"][0]).replace("_", "-")
        raise click.BadParameter(first["msg"].removeprefix("Input "), param_hint=option) from None


def _check(question: Question, files: tuple[Path, ...], traffic: float) -> None:
    if not 0 < traffic <= 100:
        raise click.BadParameter("should be a percentage, above 0 and up to 100", param_hint="--traffic")
    if question.baseline is not None and files:
        raise click.UsageError("Give event files or --baseline, not both.")
    if question.baseline is None and (question.std or question.weekly_users):
        raise click.UsageError("--std and --weekly-users go with --baseline.")


def _for_any_number(plan: Plan) -> Plan:
    """A standard deviation with no metric named describes some number that should rise."""
    metric = Metric("metric", "The metric", "", "higher", "number", "", "")
    return msgspec.structs.replace(plan, primary_metric=metric.key, metrics=(*plan.metrics, metric))


def _profile(paths: tuple[Path, ...], plan: Plan, trigger_rate: float | None) -> Profile:
    from analysis.files.spool import spool
    from analysis.planning.history import measure
    from ingest.files import read_events

    with progress_bar() as advance, tempfile.TemporaryDirectory(prefix="tiebreak-") as folder:
        if paths:
            files, *_ = spool(read_events(paths, lambda fraction: advance(fraction, "Reading events")), Path(folder))
        else:
            files = _stored_files()
        profile = measure(files, profiled(plan), trigger_rate, advance)
    if profile is None:
        raise InputError(NO_HISTORY)
    return profile


def _stored_files() -> list[str]:
    from tiebreak import boot

    boot.setup()
    from ingest import store

    return stored.files if (stored := store.current()) else []


def _show_outlook(words: OutlookWords) -> None:
    from rich.console import Console

    from analysis.presentation.terminal import needs_table

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(words.headline, style="bold")
    console.print(words.goal, "", needs_table(words), "", words.assumption, sep="\n")
    console.print(*words.notes, sep="\n", style="dim")


def _show(answer: Forecast, model: Model) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    words, console = describe(answer, model), Console(markup=False, highlight=False, emoji=False)
    console.print(words.headline, style="bold")
    console.print(*words.answers, "", sep="\n")
    if words.designs:
        numbers = (Column(name, justify="right") for name in ("Sees", "Users", "Fewer"))
        table = Table("Design", *numbers, box=None, pad_edge=False)
        for row in words.designs:
            table.add_row(*row)
        console.print("The same change by design, for the primary metric alone with one look:", table, "", sep="\n")
    console.print(*words.notes, sep="\n", style="dim")
