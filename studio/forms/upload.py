import io
from typing import Any

from django import forms

from studio.formats.files import SUFFIXES, pasted
from studio.forms.base import Form, Text


class UploadForm(Form):
    file = forms.FileField(
        required=False,
        label="File",
        help_text="CSV, TSV, Excel, JSON, JSONL, Parquet or a Karenina checkpoint, up to 200 MB.",
        widget=forms.FileInput({"accept": ",".join(SUFFIXES)}),
    )
    cells = Text(
        rows=6,
        strip=False,
        label="Or paste cells",
        placeholder="Copy cells in a spreadsheet, with their header, and paste them here.",
    )

    def clean(self) -> None:
        file, cells = self.cleaned_data.get("file"), self.cleaned_data.get("cells", "")
        if not self.errors and bool(file) == bool(cells.strip()):
            self.add_error(
                "file", "Choose a file or paste cells" + (", not both." if file else ".")
            )

    def content(self) -> tuple[Any, str]:
        if file := self.cleaned_data["file"]:
            return file.file, file.name
        suffix, data = pasted(self.cleaned_data["cells"])
        return io.BytesIO(data), f"Pasted cells{suffix}"
