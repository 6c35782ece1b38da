from rest_framework import serializers

from policyhub.accounts import tokens
from policyhub.accounts.models import AuditEntry, Token, User
from policyhub.accounts.roles import ROLE_CHOICES, Permission


class PersonSerializer(serializers.ModelSerializer[User]):
    roles = serializers.ListField(child=serializers.ChoiceField(ROLE_CHOICES), allow_empty=False)

    class Meta:
        model = User
        read_only_fields = ["id", "username", "single_sign_on", "created", "last_login"]
        fields = [*read_only_fields, "name", "email", "roles", "resolves_users", "is_active"]


class NewPersonSerializer(PersonSerializer):
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(
        read_only=True,
        allow_null=True,
        source="first_password",
        help_text="Shown once. Null when a token asked: an admin then issues one in the console.",
    )

    class Meta(PersonSerializer.Meta):
        fields = [*PersonSerializer.Meta.fields, "password"]


class PasswordSerializer(serializers.Serializer[object]):
    password = serializers.CharField()


class CallerSerializer(serializers.Serializer[object]):
    name = serializers.CharField()
    token = serializers.CharField(allow_null=True, help_text="Its name. Null in a session.")
    permissions = serializers.ListField(child=serializers.ChoiceField([*map(str, Permission)]))


class TokenSerializer(serializers.ModelSerializer[Token]):
    owner = serializers.CharField(source="owner.username", read_only=True)
    state = serializers.ChoiceField(["active", "expired", "revoked"], read_only=True)

    class Meta:
        model = Token
        read_only_fields = ["id", "hint", "created", "expires", "last_used", "revoked"]
        fields = [*read_only_fields, "name", "role", "owner", "state"]


class NewTokenSerializer(TokenSerializer):
    days = serializers.IntegerField(
        write_only=True, default=tokens.DEFAULT_DAYS, min_value=1, max_value=tokens.MAX_DAYS
    )
    secret = serializers.CharField(read_only=True, help_text="Shown once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "days", "secret"]


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    before = serializers.JSONField(allow_null=True)
    after = serializers.JSONField(allow_null=True)

    class Meta:
        model = AuditEntry
        exclude = ["before_json", "after_json"]


class VerificationSerializer(serializers.Serializer[object]):
    intact = serializers.BooleanField()
    entries = serializers.IntegerField()
    head = serializers.CharField(allow_blank=True, help_text="The newest entry's hash.")
    broken_at = serializers.IntegerField(allow_null=True)
    detail = serializers.CharField()
