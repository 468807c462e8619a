"""The files that pages and the API share."""

import gzip
from io import BytesIO

from django.http import FileResponse, Http404

from analysis.models import Evaluation
from analysis.offline.html import render
from analysis.offline.output import as_json


def download(evaluation: Evaluation, format: str) -> FileResponse:
    report = evaluation.report()
    if report and format == "html":
        content, media = render(report).encode(), "text/html; charset=utf-8"
    elif report and format == "json":
        content, media = as_json(report), "application/json"
    elif format == "qrels" and evaluation.qrels:
        content, media = gzip.decompress(evaluation.qrels), "text/plain; charset=utf-8"
    elif format == "jsonl" and evaluation.queries:
        content, media = gzip.decompress(evaluation.queries), "application/jsonl"
    else:
        raise Http404("This evaluation has no such file.")
    name = f"{evaluation.tool}-{evaluation.pk}.{'qrels.queries.' * (format == 'jsonl')}{format}"
    return FileResponse(BytesIO(content), as_attachment=True, filename=name, content_type=media)
