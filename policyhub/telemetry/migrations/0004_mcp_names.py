from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0005_reassess_at"),
        ("telemetry", "0003_allowed_once"),
    ]

    operations = [
        migrations.AddField(
            model_name="event",
            name="mcp_server",
            field=models.CharField(blank=True, db_default="", default="", max_length=200),
        ),
        migrations.AddField(
            model_name="event",
            name="mcp_tool",
            field=models.CharField(blank=True, db_default="", default="", max_length=200),
        ),
        migrations.AlterField(
            model_name="tally",
            name="measure",
            field=models.CharField(
                choices=[
                    ("rule", "Rule"),
                    ("other-match", "Other Match"),
                    ("group", "Group"),
                    ("partial", "Partial"),
                    ("exempted", "Exempted"),
                    ("actions", "Actions"),
                    ("errors", "Errors"),
                    ("latency", "Latency"),
                    ("hook-failure", "Hook Failure"),
                    ("signal", "Signal"),
                    ("mcp-calls", "Mcp Calls"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("mcp_server__gt", ""), ("mcp_tool__gt", ""), _connector="OR"),
                fields=["mcp_server", "time"],
                name="telemetry_mcp",
            ),
        ),
    ]
