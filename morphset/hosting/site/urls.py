"""Every address of the site."""

from django.contrib import admin
from django.contrib.auth import views as auth
from django.urls import path, re_path
from django.views.generic import RedirectView

from morphset.hosting.site.views import accounts, benchmarks, engines, entries, frame

_LEASE = "(?P<lease>[0-9a-f]{32})"

urlpatterns = [
    path("", benchmarks.home, name="home"),
    path("favicon.ico", RedirectView.as_view(url="/static/hosting/mark.svg")),
    path("guide/", benchmarks.guide, name="guide"),
    path("benchmarks/<slug:name>/", benchmarks.leaderboard, name="benchmark"),
    path("benchmarks/<slug:name>/rules/", benchmarks.rules, name="rules"),
    path("benchmarks/<slug:name>/board.csv", benchmarks.board_csv, name="board-csv"),
    path("benchmarks/<slug:name>/board.json", benchmarks.board_json, name="board-json"),
    path("benchmarks/<slug:name>/starter-kit.zip", benchmarks.starter_kit, name="starter-kit"),
    path("benchmarks/<slug:name>/compare/", benchmarks.compare, name="compare"),
    path("benchmarks/<slug:name>/compare/det.svg", benchmarks.compared_curves, name="compared-curves"),
    path("benchmarks/<slug:name>/submit/", entries.submit, name="submit"),
    path("entries/", entries.mine, name="my-entries"),
    path("entries/<uuid:entry_id>/", entries.detail, name="entry"),
    path("entries/<uuid:entry_id>/status/", entries.status, name="entry-status"),
    path("entries/<uuid:entry_id>/<slug:kind>.svg", entries.figure, name="entry-figure"),
    path("entries/<uuid:entry_id>/edit/", entries.edit, name="edit-entry"),
    path("entries/<uuid:entry_id>/publish/", entries.publish, name="publish"),
    path("entries/<uuid:entry_id>/run-again/", entries.run_again, name="run-again"),
    path("entries/<uuid:entry_id>/delete/", entries.delete, name="delete-entry"),
    path("accounts/", accounts.account, name="account"),
    path("accounts/close/", accounts.close, name="close-account"),
    path("accounts/register/", accounts.register, name="register"),
    path("accounts/login/", accounts.Login.as_view(), name="login"),
    path("accounts/logout/", auth.LogoutView.as_view(), name="logout"),
    path("accounts/password/", accounts.ChangePassword.as_view(), name="change-password"),
    path("engine/claim", engines.claim),
    re_path(f"^engine/{_LEASE}/file$", engines.file),
    re_path(f"^engine/{_LEASE}/progress$", engines.progress),
    re_path(f"^engine/{_LEASE}/outcome$", engines.outcome),
    path("admin/", admin.site.urls),
]

handler400 = frame.bad_request
handler403 = frame.forbidden
handler404 = frame.not_found
handler500 = frame.server_error
