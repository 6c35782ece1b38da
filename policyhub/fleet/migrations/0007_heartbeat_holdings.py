from django.apps.registry import Apps
from django.db import migrations, models


def copy_index(apps: Apps, _: object) -> None:
    held = apps.get_model("fleet", "Device").objects.filter(pk=models.OuterRef("pk"))
    apps.get_model("fleet", "Heartbeat").objects.update(index=models.Subquery(held.values("index")))


class Migration(migrations.Migration):
    dependencies = [("fleet", "0006_ephemeral")]

    operations = [
        migrations.AddField("heartbeat", "index", models.CharField(blank=True, max_length=64)),
        migrations.AddField("heartbeat", "releases", models.TextField(blank=True)),
        migrations.AddField("heartbeat", "adopted", models.DateTimeField(blank=True, null=True)),
        migrations.AddIndex(
            "heartbeat",
            models.Index(
                condition=models.Q(("adopted__isnull", False)),
                fields=["adopted"],
                name="fleet_adopted",
            ),
        ),
        migrations.RunPython(copy_index, migrations.RunPython.noop),
    ]
