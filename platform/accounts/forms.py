from django import forms

from accounts.models import ApiKey, KeyRole

ROLE_USES = {
    KeyRole.SERVER: "assign users and post events",
    KeyRole.BROWSER: "post events only; safe in a web page",
    KeyRole.CLIENT: "read only; no events, assignments or results",
    KeyRole.ADMIN: "everything, including experiments and results",
}


class KeyForm(forms.ModelForm):
    role = forms.ChoiceField(choices=[(role.value, f"{role.label}: {use}") for role, use in ROLE_USES.items()])

    class Meta:
        model = ApiKey
        fields = ["name", "role"]
        widgets = {"name": forms.TextInput({"placeholder": "search-backend"})}
