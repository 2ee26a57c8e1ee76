"""The host's pages. Results cannot be edited there: only an engine writes them."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.http import HttpRequest

from morphset.hosting.site import queue, releases, submissions
from morphset.hosting.site.models import Benchmark, Configuration, EngineToken, Entrant, Entry

admin.site.site_header = admin.site.site_title = "Host's pages"
admin.site.index_title = "Approve entrants, set quotas, and look after entries"
admin.site.enable_nav_sidebar = False
admin.site.unregister(Group)


class _NoAdding(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


class _NoAddingOrDeleting(_NoAdding):
    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


admin.site.register(Configuration, _NoAddingOrDeleting)


@admin.register(Entrant)
class EntrantAdmin(_NoAdding):
    list_display = ["user", "user__email", "affiliation", "user__date_joined", "approved"]
    list_filter = ["approved"]
    search_fields = ["user__username", "user__email", "affiliation"]
    readonly_fields = ["user"]
    actions = ["approve"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        """An account that was added under Users, or whose row here was deleted, waits for approval like any other."""
        missing = [Entrant(user=user, approved=user.is_superuser) for user in User.objects.filter(entrant=None)]
        Entrant.objects.bulk_create(missing, ignore_conflicts=True)
        return super().get_queryset(request)

    @admin.action(description="Approve")
    def approve(self, request: HttpRequest, entrants: QuerySet) -> None:
        self.message_user(request, f"Approved: {entrants.update(approved=True)}.")


@admin.register(Benchmark)
class BenchmarkAdmin(_NoAddingOrDeleting):
    """Benchmarks come from `morphset host add`, since their releases must reach the engine and never the site."""

    list_display = ["name", "title", "release", "weekly_quota", "total_quota", "retired"]
    readonly_fields = ["name", "release"]
    fieldsets = [
        (None, {"fields": ["name", "release", "title", "description", "rules", "download_url", "retired"]}),
        ("Datasheet", {"fields": ["sources", "licence", "citation"]}),
        ("Quotas", {"fields": ["weekly_quota", "total_quota"]}),
        ("Limits", {"fields": ["upload_mb", "unpacked_mb", "seconds", "memory_mb", "processes", "disk_mb"]}),
    ]
    actions = ["retire", "reopen", "run_outdated_entries_again"]

    def save_model(self, request: HttpRequest, obj: Benchmark, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)
        if obj.retired:
            releases.retire(obj)
        elif "retired" in form.changed_data:
            releases.reopen(obj)

    @admin.action(description="Retire")
    def retire(self, request: HttpRequest, benchmarks: QuerySet) -> None:
        for benchmark in benchmarks:
            releases.retire(benchmark)
        self.message_user(request, f"Retired: {len(benchmarks)}.")

    @admin.action(description="Reopen")
    def reopen(self, request: HttpRequest, benchmarks: QuerySet) -> None:
        for benchmark in benchmarks:
            releases.reopen(benchmark)
        self.message_user(request, f"Reopened: {len(benchmarks)}.")

    @admin.action(description="Run outdated entries again")
    def run_outdated_entries_again(self, request: HttpRequest, benchmarks: QuerySet) -> None:
        self.message_user(request, _run_again(Entry.objects.filter(benchmark__in=benchmarks)))


@admin.register(Entry)
class EntryAdmin(_NoAdding):
    list_display = ["name", "owner", "benchmark", "kind", "state", "submitted", "published", "hidden"]
    list_filter = ["benchmark", "published", "hidden", "kind"]
    search_fields = ["name", "owner__username"]
    fields = ["name", "description", "hidden", "owner", "benchmark", "kind", "state", "published", "size", "sha256"]
    readonly_fields = ["owner", "benchmark", "kind", "state", "published", "size", "sha256"]
    actions = ["hide", "show", "run_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(deleted=False)

    def get_readonly_fields(self, request: HttpRequest, obj: Entry | None = None) -> list[str]:
        if obj and obj.kind == "baseline":  # its name tells the engine what to run
            return [*self.readonly_fields, "name"]
        return self.readonly_fields

    def save_model(self, request: HttpRequest, obj: Entry, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)

    def delete_model(self, request: HttpRequest, obj: Entry) -> None:
        submissions.delete(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for entry in queryset:
            submissions.delete(entry)

    def state(self, entry: Entry) -> str:
        outdated = " (earlier release)" if entry.is_outdated else ""
        return entry.last_run.get_state_display() + outdated

    @admin.action(description="Hide from the board")
    def hide(self, request: HttpRequest, entries: QuerySet) -> None:
        self.message_user(request, f"Hidden: {entries.update(hidden=True)}.")

    @admin.action(description="Stop hiding")
    def show(self, request: HttpRequest, entries: QuerySet) -> None:
        self.message_user(request, f"No longer hidden: {entries.update(hidden=False)}.")

    @admin.action(description="Run again, if outdated or stopped by a fault")
    def run_again(self, request: HttpRequest, entries: QuerySet) -> None:
        self.message_user(request, _run_again(entries))


@admin.register(EngineToken)
class EngineTokenAdmin(admin.ModelAdmin):
    list_display = ["name", "last_seen"]

    def save_model(self, request: HttpRequest, obj: EngineToken, form: Any, change: bool) -> None:
        if not change:
            advice = "Put it in the engine's settings.json. It is not shown again."
            self.message_user(request, f"The token is {obj.generate()} {advice}", messages.WARNING)
        obj.save()


@receiver(post_delete, sender=Entry)
def _delete_upload(instance: Entry, **_: object) -> None:
    """Deleting an account deletes its entries."""
    instance.file.delete(save=False)


def _run_again(entries: QuerySet) -> str:
    queued = [entry for entry in entries if entry.can_run_again and queue.enqueue(entry)]
    return f"Put in the queue: {len(queued)}."
