"""Streaming a request's files to their folder."""

import os
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest

from ingest.errors import InputError

UPLOAD_GB = 50
UPLOAD_BYTES = UPLOAD_GB * 10**9
TOO_LARGE = f"An upload may be at most {UPLOAD_GB} GB. Gzip the files, or load them with the import command."
_NAME_BYTES = 200


class Receiver(FileUploadHandler):
    """Django's own handlers go through the system's temporary folder, which may be small or in memory."""

    chunk_size = 1024 * 1024

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.names: list[str] = []
        self._folder, self._size = folder, 0

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        name = file_name.encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore")
        folder = self._folder / str(len(self.names))
        folder.mkdir(parents=True)
        self.file = (folder / name).open("wb")
        self.names.append(name)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._size += len(raw_data)
        if self._size > UPLOAD_BYTES:
            raise InputError(TOO_LARGE)
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        with self.file:
            self.file.flush()
            os.fsync(self.file.fileno())
        return UploadedFile(self.file, self.names[-1], size=file_size)


def expect(request: HttpRequest, folder: Path) -> list[str]:
    """Call this before the body is read. The list fills with the files' names as they arrive."""
    if int(request.META.get("CONTENT_LENGTH") or 0) > UPLOAD_BYTES:
        raise InputError(TOO_LARGE)
    receiver = Receiver(folder)
    request.upload_handlers = [receiver]
    return receiver.names


def cause_of(error: InputError | OSError) -> str:
    return f"The files were not stored: {error.strerror or error}" if isinstance(error, OSError) else str(error)
