"""How the templates write numbers, and look up what they show."""

from django.template import Library

from morphset.evaluation.metrics.intervals import percent
from morphset.evaluation.reports.figures import COLOURS
from morphset.hosting.site.baselines import explanation
from morphset.hosting.site.board import rows_at

register = Library()
register.filter("percent", percent)
register.filter("explanation", explanation)
register.filter("rows", rows_at)


@register.filter
def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:g} s"


@register.filter
def along_bar(share: float) -> str:
    """A position on the small bar that shows an interval."""
    return f"{100 * share:.1f}%"


@register.filter
def colour(place: int) -> str:
    """Of the curve at this place in a figure."""
    return COLOURS[place]
