"""Registering, logging in, and looking after one's account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import authenticate, login, logout
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from morphset.hosting.site.forms import AccountForm, ClosingForm, RegistrationForm
from morphset.hosting.site.models import Configuration, Entrant
from morphset.hosting.site.submissions import is_approved
from morphset.hosting.site.views.frame import error_page


def register(request: HttpRequest) -> HttpResponse:
    configuration = Configuration.objects.get()
    if not configuration.registration_open:
        return error_page(request, 403, "Registration is closed", "The host takes no new entrants at present.")
    form = RegistrationForm(request.POST if request.method == "POST" else None)
    if form.is_bound and (user := _registered(request, form, approved=not configuration.require_approval)):
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        messages.success(request, f"Welcome, {user.username}.")
        return redirect("my-entries")
    return render(request, "hosting/register.html", {"form": form})


def _registered(request: HttpRequest, form: RegistrationForm, approved: bool) -> User | None:
    """A form that is sent twice, as by a double click, leads to the account that it made the first time."""
    try:
        if form.is_valid():
            return form.register(approved)
    except IntegrityError:
        form.add_error("username", "A user with that username already exists.")
    name, email, password = (form.data.get(field, "") for field in ("username", "email", "password1"))
    if list(form.errors) == ["username"] and "\0" not in name:
        is_repeated = User.objects.filter(username=name, email__iexact=email).exists()
        return authenticate(request, username=name, password=password) if is_repeated else None
    return None


@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = request.user
    entrant, _ = Entrant.objects.get_or_create(user=user)
    stored = {"email": user.email, "affiliation": entrant.affiliation}
    form = AccountForm(request.POST if request.method == "POST" else None, initial=stored)
    if form.is_valid():
        User.objects.filter(id=user.id).update(email=form.cleaned_data["email"])
        Entrant.objects.filter(id=entrant.id).update(affiliation=form.cleaned_data["affiliation"])
        messages.success(request, "Your account has been changed.")
        return redirect("account")
    return render(request, "hosting/account.html", {"form": form, "approved": is_approved(user)})


@login_required
def close(request: HttpRequest) -> HttpResponse:
    if request.user.is_superuser:
        return error_page(request, 403, "A host's account stays open", "Another host can delete it in the admin pages.")
    form = ClosingForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        if user := authenticate(request, username=request.user.username, password=form.cleaned_data["password"]):
            logout(request)
            user.delete()
            messages.success(request, "Your account, your entries and their files have been deleted.")
            return redirect("home")
        form.add_error("password", "That is not your password.")
    text = "This deletes your account, your entries, their files and their results for good. They leave every board."
    context = {"form": form, "title": "Close your account?", "text": text, "button": "Close the account"}
    return render(request, "hosting/form.html", context)


class Login(LoginView):
    template_name = "hosting/login.html"

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["username"].label = "User name"
        return form


class ChangePassword(SuccessMessageMixin, PasswordChangeView):
    template_name = "hosting/form.html"
    extra_context = {"title": "Change your password", "button": "Change password"}
    success_url = reverse_lazy("account")
    success_message = "Your password has been changed."
