"""Registering, logging in, and changing a password."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from morphset.hosting.site.forms import RegistrationForm
from morphset.hosting.site.models import Configuration
from morphset.hosting.site.views.frame import error_page


def register(request: HttpRequest) -> HttpResponse:
    configuration = Configuration.objects.get()
    if not configuration.registration_open:
        return error_page(request, 403, "Registration is closed", "The host takes no new entrants at present.")
    form = RegistrationForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        user = form.register(approved=not configuration.require_approval)
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        messages.success(request, f"Welcome, {user.username}.")
        return redirect("my-entries")
    return render(request, "hosting/register.html", {"form": form})


class Login(LoginView):
    template_name = "hosting/login.html"

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["username"].label = "User name"
        return form


class ChangePassword(SuccessMessageMixin, PasswordChangeView):
    template_name = "hosting/form.html"
    extra_context = {"title": "Change your password", "button": "Change password"}
    success_url = reverse_lazy("my-entries")
    success_message = "Your password has been changed."
