"""What a worker does with an upload."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from django.db import transaction

from analysis import jobs
from analysis.files.options import Options
from analysis.models import Upload
from analysis.refresh import request_refresh
from analysis.uploads import experiments, services
from analysis.uploads.survey import Found, Survey, add_names, survey_events
from assignment.models import Status
from ingest import importing
from ingest.errors import InputError
from ingest.files import read_events
from ingest.models import Import
from ingest.tables import read_table
from ingest.tally import FileImport

if TYPE_CHECKING:
    from analysis.result import Result


def run(upload: Upload, progress: jobs.Progress) -> jobs.Commit:
    try:
        if upload.stage == Upload.Stage.PREVIEW:
            survey = (
                _survey_table(upload, upload.table) if upload.table is not None else _survey_events(upload, progress)
            )
            return partial(_update, upload, survey_json=msgspec.json.encode(survey).decode())
        return (
            _analyse_table(upload, upload.table, progress)
            if upload.table is not None
            else _import_events(upload, progress)
        )
    except InputError as error:
        problem = upload.without_paths(str(error)).replace("\0", "\ufffd")
        return partial(_update, upload, stage=Upload.Stage.PREVIEW, problem=problem)


def _update(upload: Upload, **columns: Any) -> None:
    Upload.objects.filter(pk=upload.pk, asked=upload.asked).update(**columns)


def _survey_events(upload: Upload, progress: jobs.Progress) -> Survey:
    return survey_events(read_events(upload.paths, _until_changed(upload, progress), upload.mapping))


def _until_changed(upload: Upload, progress: jobs.Progress) -> Callable[[float], None]:
    """A new mapping must not wait for a long survey with the old one."""
    checked_at = time.monotonic()

    def report(fraction: float) -> None:
        nonlocal checked_at
        progress(fraction, "Looking for experiments")
        if time.monotonic() - checked_at > jobs.PROGRESS_SECONDS:
            checked_at = time.monotonic()
            if not Upload.objects.filter(pk=upload.pk, asked=upload.asked).exists():
                raise InputError("The mapping has changed.")

    return report


def _survey_table(upload: Upload, table: dict[str, Any]) -> Survey:
    if not (table["variant"] and table["primary"]):
        raise InputError("Choose the variant column and the primary metric.")
    found, rows = Found(upload.names[0].split(".")[0]), 0
    for path in upload.paths:
        variants = read_table(path, text=[table["variant"]], numbers=[], mapping=upload.mapping)
        add_names(found.variants, variants.column(0))
        rows += len(variants)
    return Survey({found.key: found}, rows)


def _import_events(upload: Upload, progress: jobs.Progress) -> jobs.Commit:
    progress(0, "Importing")
    imported = importing.import_files(
        upload.paths, lambda fraction: progress(fraction, "Importing"), upload.mapping, upload.owner
    )
    assert imported.record
    # After a crash, the import that is found may be this upload's own.
    repeat = all(file.already_imported for file in imported.files) and imported.record.created_at < upload.created_at
    return partial(_finish_events, upload, imported.record, repeat)


def _finish_events(upload: Upload, record: Import, repeat: bool) -> None:
    for definition in upload.definitions:
        experiments.adopt(definition, record, upload.owner)
    survey = upload.survey() or Survey()
    keys = [definition["key"] for definition in upload.definitions] if repeat else survey.experiments
    for experiment in experiments.defined(keys).exclude(status=Status.DRAFT):
        request_refresh(experiment)
    _finish(upload, record=record, repeat=repeat)


def _analyse_table(upload: Upload, table: dict[str, Any], progress: jobs.Progress) -> jobs.Commit:
    # Imported here to keep DuckDB and SciPy out of the web processes.
    from analysis.files.tables import Columns, analyse_table

    progress(0.1, "Analysing the table")
    files = [FileImport(str(path), importing.digest(path, upload.mapping), is_table=True) for path in upload.paths]
    if earlier := _same_table(upload, files):
        return partial(_finish, upload, record=earlier.record, repeat=True)
    (definition,) = upload.definitions
    metrics = [table["primary"], *table["metrics"], *table.get("ratios", [])]
    columns = Columns(
        variant=table["variant"], user=table["user"] or None, metrics=metrics, covariates=table.get("covariates", [])
    )
    split = {variant["key"]: variant["weight"] for variant in definition["variants"]}
    options = Options(experiment=definition["key"], control=next(iter(split)), split=split, mapping=upload.mapping)
    return partial(_finish_table, upload, files, analyse_table(upload.paths, columns, options))


def _same_table(upload: Upload, files: list[FileImport]) -> Upload | None:
    def question(each: Upload, its_files: list[FileImport]) -> object:
        chosen = {name: value for name, value in (each.table or {}).items() if value}
        return sorted(file.batch for file in its_files), chosen, each.definitions[0]["variants"], each.mapping_json

    done = Upload.objects.exclude(result_json="").defer("result_json").select_related("record")
    return next(
        (each for each in done if each.record and question(each, each.record.files) == question(upload, files)), None
    )


def _finish_table(upload: Upload, files: list[FileImport], result: "Result") -> None:
    record = importing.record_table(files, upload.mapping, upload.owner)
    _finish(upload, record=record, result_json=msgspec.json.encode(result).decode())


def _finish(upload: Upload, **columns: Any) -> None:
    _update(upload, stage=Upload.Stage.DONE, **columns)
    transaction.on_commit(partial(services.remove_files, upload))
