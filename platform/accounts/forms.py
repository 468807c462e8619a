from django import forms

from accounts import trail
from accounts.models import ApiKey, KeyRole, UserRole

ROLE_USES = {
    KeyRole.SERVER: "assign users and post events",
    KeyRole.BROWSER: "post events only; safe in a web page",
    KeyRole.CLIENT: "read only; no events, assignments or results",
    KeyRole.ADMIN: "everything, including experiments and results",
}
PEOPLE_ROLES = [
    (UserRole.VIEWER.value, "Viewer: reads everything"),
    (UserRole.ANALYST.value, "Analyst: runs and decides"),
    (UserRole.ADMIN.value, "Admin: also people and keys"),
]


class KeyForm(forms.ModelForm):
    role = forms.ChoiceField(choices=[(role.value, f"{role.label}: {use}") for role, use in ROLE_USES.items()])

    class Meta:
        model = ApiKey
        fields = ["name", "role"]
        widgets = {"name": forms.TextInput({"placeholder": "search-backend"})}


class InviteForm(forms.Form):
    username = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "off"}))
    email = forms.EmailField(label="E-mail (optional)", required=False, max_length=254)
    role = forms.ChoiceField(choices=PEOPLE_ROLES, initial=UserRole.ANALYST)


class PersonForm(forms.Form):
    role = forms.ChoiceField(choices=PEOPLE_ROLES)
    email = forms.EmailField(label="E-mail", required=False, max_length=254, help_text="Password resets go here.")
    seen = forms.CharField(widget=forms.HiddenInput)


class ResetForm(forms.Form):
    email = forms.EmailField(
        label="E-mail", max_length=254, widget=forms.EmailInput({"autocomplete": "email", "autofocus": True})
    )


class TrailForm(forms.Form):
    subject = forms.CharField(label="Name or key", required=False, max_length=200)
    actor = forms.ChoiceField(label="Who", required=False, choices=lambda: _or_all(trail.choices("actor"), "Anyone"))
    kind = forms.ChoiceField(label="What", required=False, choices=lambda: _or_all(trail.kinds(), "Anything"))
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))


def _or_all(values: list[str], label: str) -> list[tuple[str, str]]:
    return [("", label), *((value, value) for value in values)]
