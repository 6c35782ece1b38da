import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("policies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="SignedIndex",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("signed", models.DateTimeField(db_index=True)),
                ("settings", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="change",
            name="exemption",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="changes",
                to="policies.exemption",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="signed",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="exemption",
            name="dropped",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="exemption",
            name="signed",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="policyset",
            name="unused_packs",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="request",
            name="exemptions",
            field=models.ManyToManyField(blank=True, related_name="+", to="policies.exemption"),
        ),
        migrations.AddField(
            model_name="request",
            name="other_rules",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="rollout",
            name="changed",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="rollout",
            name="withdrawn",
            field=models.BooleanField(default=False),
        ),
    ]
