"""What entrants fill in."""

import unicodedata
from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.validators import ASCIIUsernameValidator
from django.db import transaction

from morphset.hosting.site.baselines import is_baseline_name
from morphset.hosting.site.models import Benchmark, Entrant, Entry

_SUFFIXES = {
    "onnx": (".onnx",),
    "archive": (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"),
    "scores": (".csv", ".tsv", ".txt", ".log"),
}
_MOST_SCORES_MB = 20
_DIRECTION_CONTROLS = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def _one_plain_line(text: str) -> None:
    for letter in text:
        if unicodedata.category(letter) == "Cc" or unicodedata.bidirectional(letter) in _DIRECTION_CONTROLS:
            raise forms.ValidationError("Use one line of text without control characters.")


def _not_a_baseline(name: str) -> None:
    if is_baseline_name(name, Entry.objects.filter(kind="baseline").values_list("name", flat=True)):
        raise forms.ValidationError("That is the name of one of the host's baselines. Choose another.")


class AccountForm(forms.Form):
    email = forms.EmailField(max_length=254, help_text="Only the host sees it.")
    affiliation = forms.CharField(
        max_length=120, required=False, validators=[_one_plain_line], help_text="Shown beside your name."
    )


class ClosingForm(forms.Form):
    password = forms.CharField(strip=False, widget=forms.PasswordInput(attrs={"autocomplete": "current-password"}))


class RegistrationForm(UserCreationForm, AccountForm):
    # ASCII only, so that nobody can pose as another entrant with look-alike letters.
    username = forms.CharField(
        label="User name",
        max_length=40,
        validators=[ASCIIUsernameValidator()],
        help_text="Shown beside the entries that you publish. Letters, digits and . _ - only.",
        widget=forms.TextInput(attrs={"autocomplete": "username", "autocapitalize": "none"}),
    )
    field_order = ["username", "email", "affiliation"]

    class Meta:
        model = User
        fields = ["username", "email"]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["password1"].help_text = "At least 10 characters, and not a common password."
        self.fields["password2"].help_text = ""

    def clean_username(self) -> str:
        if self.cleaned_data["username"].lower() in ("baseline", "baselines"):
            raise forms.ValidationError("That name marks the host's baselines.")
        return super().clean_username()

    @transaction.atomic
    def register(self, approved: bool) -> User:
        user = self.save()
        Entrant.objects.create(user=user, affiliation=self.cleaned_data["affiliation"], approved=approved)
        return user


class DescriptionForm(forms.ModelForm):
    name = forms.CharField(
        max_length=60, validators=[_one_plain_line, _not_a_baseline], help_text="As it will stand on the board."
    )

    class Meta:
        model = Entry
        fields = ["name", "description"]
        widgets = {"description": forms.Textarea(attrs={"rows": 4})}
        help_texts = {"description": "The method, what it was trained on, and where it is published. Plain text."}


class EntryForm(DescriptionForm):
    upload = forms.FileField(label="File")

    def __init__(self, benchmark: Benchmark, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._benchmark = benchmark
        kinds = "An ONNX file, or a .zip or .tar.gz archive with a program"
        if not benchmark.release.hosted:
            kinds = "A score file, an ONNX file, or a .zip or .tar.gz archive with a program"
        self.fields["upload"].help_text = f"{kinds}. At most {benchmark.upload_mb:,} MB."
        self.fields["upload"].widget.attrs["data-most-mb"] = benchmark.upload_mb

    def clean_upload(self) -> Any:
        upload = self.cleaned_data["upload"]
        kind = next((kind for kind, suffixes in _SUFFIXES.items() if upload.name.lower().endswith(suffixes)), None)
        if kind is None:
            endings = ", ".join(suffix for suffixes in _SUFFIXES.values() for suffix in suffixes)
            raise forms.ValidationError(f"The file's name must end in one of: {endings}.")
        if kind == "scores" and self._benchmark.release.hosted:
            raise forms.ValidationError("This benchmark's images are not public, so it takes no score files.")
        most_mb = min(self._benchmark.upload_mb, _MOST_SCORES_MB) if kind == "scores" else self._benchmark.upload_mb
        if upload.size > most_mb << 20:
            raise forms.ValidationError(f"The file is over the limit of {most_mb:,} MB.")
        self.instance.kind = kind
        return upload
