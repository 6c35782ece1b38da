from typing import Any

from django import forms

from policyhub.inventory import columns, dates
from policyhub.inventory.importing import Export


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Export",
        help_text="From Jamf, Intune, Kandji, Fleet or any other list: CSV, zipped CSV or xlsx.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.zip,.xlsx"}),
    )


class MappingForm(forms.Form):
    source = forms.CharField(
        max_length=100, required=False, help_text="An import replaces the last one of this name."
    )
    scope_values = forms.CharField(
        label="Values in scope",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One on each line. Other devices are skipped.",
    )
    date_order = forms.ChoiceField(
        choices=[("", "As the dates show"), *dates.ORDERS.items()], required=False
    )

    def __init__(self, export: Export, data: Any = None) -> None:
        headers = export.table.headers
        by_key = {columns.key(header): header for header in headers}
        last = export.choices
        initial = columns.guess(headers) | {
            **{name: by_key.get(columns.key(header), "") for name, header in last.columns.items()},
            "source": export.source,
            "scope_values": "\n".join(last.scope_values),
            "date_order": last.date_order,
        }
        super().__init__(data or initial)
        options = [("", "None"), *((header, header) for header in headers if header)]
        for name, label in columns.FIELDS.items():
            self.fields[name] = forms.ChoiceField(label=label, choices=options, required=False)
        self.order_fields(["source", *columns.FIELDS, "scope_values", "date_order"])

    def chosen(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {
            "columns": {name: data[name] for name in columns.FIELDS},
            "scope_values": data["scope_values"].splitlines(),
            "date_order": data["date_order"],
        }
