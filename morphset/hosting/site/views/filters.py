"""How the templates write numbers."""

from django.template import Library

from morphset.evaluation.metrics.intervals import percent

register = Library()
register.filter("percent", percent)


@register.filter
def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:g} s"


@register.filter
def along_bar(share: float) -> str:
    """A position on the small bar that shows an interval."""
    return f"{100 * share:.1f}%"
