from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("exports", "0002_rejections"),
    ]

    operations = [
        migrations.AddField(
            model_name="alertsettings",
            name="changed_tools",
            field=models.BooleanField(db_default=True, default=True),
        ),
    ]
