"""The site as a Django application."""

from django.apps import AppConfig


class HostingConfig(AppConfig):
    name = "morphset.hosting.site"
    label = "hosting"
    verbose_name = "Benchmarks and entries"
    default_auto_field = "django.db.models.BigAutoField"
