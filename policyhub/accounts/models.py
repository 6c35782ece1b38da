import hashlib
import json
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from policyhub.accounts.roles import ROLE_CHOICES, ROLES, Permission, permissions_of


class UserManager(BaseUserManager["User"]):
    def create_user(self, username: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(username=username, **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, username: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(username, password, roles=["admin"], **fields)

    def holding(self, permission: Permission) -> list["User"]:
        return [user for user in self.all() if permission in user.permissions]


class User(AbstractBaseUser):
    """A person. People are deactivated, never deleted, so that history keeps its names."""

    username = models.CharField(
        max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    roles = models.JSONField(default=list, blank=True)
    resolves_users = models.BooleanField("may resolve pseudonyms", default=False)
    is_active = models.BooleanField("active", default=True)
    single_sign_on = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)
    # Goes up to end the person's sessions and to forget their failed sign-ins.
    generation = models.PositiveIntegerField(default=0)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"
    EMAIL_FIELD = "email"

    class Meta:
        ordering = ["username"]
        constraints = [models.UniqueConstraint(Lower("username"), name="username_in_any_case")]

    @property
    def permissions(self) -> frozenset[Permission]:
        granted = permissions_of(self.roles) if self.is_active else frozenset()
        return granted | {Permission.RESOLVE_USERS} if granted and self.resolves_users else granted

    def get_session_auth_hash(self) -> str:
        """Return Django's hash with the generation added.

        A session is valid for as long as this stays the same.
        """
        return super().get_session_auth_hash() + str(self.generation or "")


class Token(models.Model):
    """An API token. Only the digest of its secret is kept."""

    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    role = models.CharField(max_length=20, choices=ROLE_CHOICES)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12)
    created = models.DateTimeField(default=timezone.now)
    expires = models.DateTimeField()
    last_used = models.DateTimeField(null=True, blank=True)
    revoked = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.revoked or not self.owner.is_active:
            return "revoked"
        return "expired" if self.expires <= timezone.now() else "active"

    @property
    def permissions(self) -> frozenset[Permission]:
        """Those of its role that its owner has today, and never approval."""
        ceiling = frozenset(Permission) if self.role == "admin" else ROLES[self.role]
        return (ceiling & self.owner.permissions) - {Permission.APPROVE}


class Submission(models.Model):
    """A form that has been sent, so that sending it again does nothing."""

    digest = models.CharField(max_length=64, primary_key=True)  # of all that it holds
    time = models.DateTimeField(default=timezone.now)
    location = models.TextField(blank=True)  # where it led; empty while it is being worked on

    def __str__(self) -> str:
        return self.digest


class Mail(models.Model):
    """A mail that the mail server has not taken yet."""

    to = models.JSONField()
    subject = models.TextField()
    body = models.TextField()
    created = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    retry_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.subject


class AuditEntry(models.Model):
    """One change. Ids have no holes and rise in commit order, so they serve as a cursor."""

    id = models.BigIntegerField(primary_key=True)
    time = models.DateTimeField(db_index=True)
    actor = models.TextField()
    via = models.TextField(blank=True)
    action = models.CharField(max_length=100, db_index=True)
    target_type = models.CharField(max_length=100, blank=True)
    target_id = models.CharField(max_length=200, blank=True)
    target = models.TextField(blank=True)
    # Text, since a database's JSON type rewrites numbers and key order, and these are hashed.
    before_json = models.TextField()
    after_json = models.TextField()
    previous = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["target_type", "target_id"])]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.target}"

    @property
    def before(self) -> Any:
        return json.loads(self.before_json)

    @property
    def after(self) -> Any:
        return json.loads(self.after_json)

    def computed_hash(self) -> str:
        who = [self.actor, self.via]
        what = [self.action, self.target_type, self.target_id, self.target]
        when = self.time.isoformat(timespec="microseconds")
        fields = [self.previous, self.id, when, *who, *what, self.before_json, self.after_json]
        return hashlib.sha256(json.dumps(fields, separators=(",", ":")).encode()).hexdigest()
