"""An analyst at the upload pages, with a worker that runs whenever they wait."""

from contextlib import ExitStack

from analysis import jobs, tasks
from analysis.models import Refresh, Undo, Upload


def work():
    for kind, task in ((Upload, tasks.run_upload), (Undo, tasks.undo_import), (Refresh, tasks.refresh_experiment)):
        for job in jobs.due(kind):
            task(job.pk)
        assert not list(kind.objects.exclude(error="").values_list("error"))


def send(client, *paths):
    with ExitStack() as stack:
        url = client.post("/imports/upload/", {"files": [stack.enter_context(path.open("rb")) for path in paths]}).url
    work()
    return url


def press(client, url, action, changes=None):
    """Submits the preview's form as it is shown, but for the changes, which go by the fields' labels."""
    shown, changes = client.get(url).context, dict(changes or {})
    fields = [field for form in [shown["form"], *shown["confirmation"].forms] for field in form]
    data = {field.html_name: changes.pop(field.label, field.value()) for field in fields}
    data = {name: value for name, value in data.items() if value is not None and value is not False}
    response = client.post(url, data | changes | {"action": action, "shown": shown["upload"].asked})
    work()
    return response


def import_(client, *paths, changes=None):
    """Gives the page that the analyst lands on."""
    url = send(client, *paths)
    assert press(client, url, "import", changes).status_code == 302
    return client.get(url, follow=True)
