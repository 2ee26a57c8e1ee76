"""The rounds are in their own table by now."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("hosting", "0003_fill_new_fields")]
    operations = [migrations.RemoveField(model_name="run", name="rounds")]
