import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("fleet", "0005_reassess_at"),
    ]

    operations = [
        migrations.CreateModel(
            name="DeviceList",
            fields=[
                (
                    "device",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="tool_list",
                        serialize=False,
                        to="fleet.device",
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("omitted", models.IntegerField(default=0)),
                ("received", models.DateTimeField(default=django.utils.timezone.now)),
                ("outdated", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("mcp", "MCP server"),
                            ("skill", "Skill"),
                            ("plugin", "Plugin"),
                            ("agent", "Agent"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("agent", models.CharField(max_length=30)),
                ("identity", models.CharField(blank=True, max_length=200)),
                ("version", models.CharField(blank=True, max_length=200)),
                ("digest", models.CharField(blank=True, max_length=100)),
                ("key", models.CharField(max_length=64, unique=True)),
                ("note", models.CharField(blank=True, max_length=300)),
                ("approved_by", models.CharField(max_length=200)),
                ("time", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["name", "kind", "agent"], name="tools_appro_name_ed7831_idx"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Tool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("mcp", "MCP server"),
                            ("skill", "Skill"),
                            ("plugin", "Plugin"),
                            ("agent", "Agent"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("agent", models.CharField(max_length=30)),
                ("identity", models.CharField(blank=True, max_length=200)),
                ("version", models.CharField(blank=True, max_length=200)),
                ("digest", models.CharField(blank=True, max_length=100)),
                ("key", models.CharField(max_length=64, unique=True)),
                ("approval_key", models.CharField(db_index=True, max_length=64)),
                ("devices", models.IntegerField()),
                ("first_seen", models.DateTimeField()),
                ("last_added", models.DateTimeField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["name", "kind", "agent"], name="tools_tool_name_0e32a5_idx"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="DeviceTool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.DateTimeField()),
                (
                    "device",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="fleet.device",
                    ),
                ),
                (
                    "tool",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="tools.tool",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["tool", "device"], name="tools_devic_tool_id_8dbfdf_idx")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("device", "tool"), name="one_device_tool")
                ],
            },
        ),
    ]
