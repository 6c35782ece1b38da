from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("fleet", "0007_heartbeat_holdings")]

    operations = [migrations.RemoveField("device", "index")]
