from django import forms
from django.forms.renderers import DjangoTemplates
from django.test.html import parse_html

from studio.forms.base import Form, Text

ODD = "\n<b a=\"1\">&amp; 'x'</textarea>"


class Every(Form):
    line = forms.CharField(max_length=5, help_text="Help.")
    empty = forms.CharField(required=False, disabled=True)
    number = forms.FloatField(min_value=0)
    hidden = forms.CharField(widget=forms.HiddenInput)
    tick = forms.BooleanField()
    unticked = forms.BooleanField(required=False)
    text = Text(placeholder=ODD)
    blank = Text()
    choice = forms.ChoiceField(choices=[("", "None"), (ODD, [(ODD, ODD), (1000, "Many")])])
    ticks = forms.MultipleChoiceField(choices=[(ODD, ODD)], widget=forms.CheckboxSelectMultiple)


def test_inputs_are_drawn_as_django_would_draw_them():
    data = dict.fromkeys(["line", "hidden", "text", "choice"], ODD) | {"number": 0, "tick": "on"}
    ours, django = Every(data), Every(data, renderer=DjangoTemplates())
    for name in ours.fields:
        assert parse_html(str(ours[name])) == parse_html(str(django[name]))
    assert str(ours["text"]) == str(django["text"])
