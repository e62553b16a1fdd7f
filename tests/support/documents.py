"""Documents in each format, and a folder source that is pulled without Dagster."""

import io

from connectors.docs import source
from warehouse.progress import unwatched
from warehouse.search.index import update_index
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore


class Folder:
    def __init__(self, workspace, path, name="notes", **settings):
        self.workspace, self.path, self.store = workspace, path, SourceStore(workspace, name)
        path.mkdir(exist_ok=True)
        self.configure(kind="docs", location=str(path), **settings)

    def configure(self, **settings):
        with self.workspace.editing_settings() as document:
            document.setdefault("sources", {}).setdefault(self.store.name, {}).update(settings)

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )

    def pull(self, files=None, progress=unwatched):
        self.write(files or {})
        with self.store.lock():
            return source.pull(self.store, progress)

    def sync(self, files=None):
        counts = self.pull(files)
        update_index(self.workspace, self.store.name)
        return counts

    def paths(self):
        return [path for (path,) in self.rows("select path from documents order by path")]

    def problems(self):
        return dict(self.rows("select path, reason from problems"))

    def rows(self, sql):
        return Snapshot.newest(self.workspace, [self.store.name]).rows(sql)


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def pdf(*pages, password=None):
    """Each page is a line of text, or None for one without any."""
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def named(**entries):
        return DictionaryObject(
            {
                NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
                for key, value in entries.items()
            }
        )

    writer, buffer = PdfWriter(), io.BytesIO()
    font = named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode() if text else b"")
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(buffer)
    return buffer.getvalue()
