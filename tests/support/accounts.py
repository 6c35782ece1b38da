"""Fixtures for people of each role. This module is a pytest plugin."""

import pytest

PASSWORD = "correct horse battery"


@pytest.fixture(autouse=True)
def _empty_cache():
    from django.core.cache import cache

    cache.clear()


@pytest.fixture
def person(db):
    """person("author") is the user of that name and role; person("author", "ana") is another."""
    from policyhub.accounts.models import User

    def find(role, username=None, **fields):
        username = username or role
        return User.objects.filter(username=username).first() or User.objects.create_user(
            username, PASSWORD, roles=[role], **{"email": f"{username}@example.com", **fields}
        )

    return find


@pytest.fixture
def actor(person):
    """actor("author") is that person as an Actor."""
    from policyhub.accounts.audit import Actor

    return lambda *who, **fields: Actor.person(person(*who, **fields))


@pytest.fixture
def console(person):
    """console("author") is a test client that is signed in as that person."""
    from django.test import Client

    def sign_in(*who, **fields):
        client = Client()
        client.force_login(person(*who, **fields))
        return client

    return sign_in


@pytest.fixture
def api(person):
    """api("author") is a JSON client that sends a real token of that person."""
    from rest_framework.test import APIClient

    from policyhub.accounts import tokens
    from policyhub.accounts.audit import Actor

    def connect(role, username=None, **fields):
        owner = person(role, username, **fields)
        _, secret = tokens.create(Actor.person(owner), owner, role, "test")
        return APIClient(headers={"Authorization": f"Bearer {secret}"})

    return connect


@pytest.fixture
def session_api(person):
    """session_api("approver") is a JSON client that is signed in, since no token can approve."""
    from rest_framework.test import APIClient

    def sign_in(*who, **fields):
        client = APIClient()
        client.force_login(person(*who, **fields))
        return client

    return sign_in
