from django.db import migrations, models


class Migration(migrations.Migration):
    """Renames a field in Python alone. Its column stays."""

    dependencies = [("fleet", "0004_hooks_cut")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("device", "review_at", "reassess_at"),
                migrations.AlterField(
                    "device",
                    "reassess_at",
                    models.DateTimeField(
                        blank=True, db_column="review_at", db_index=True, null=True
                    ),
                ),
            ]
        )
    ]
