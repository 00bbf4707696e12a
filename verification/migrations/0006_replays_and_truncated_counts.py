from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("verification", "0005_redact_url_credentials"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="original_endpoint_hash",
            field=models.CharField(blank=True, db_default="", max_length=32),
        ),
        migrations.AddField(
            model_name="run",
            name="reuses_application_responses",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="runmodel",
            name="function_hash",
            field=models.CharField(blank=True, db_default="", default="", max_length=32),
        ),
        migrations.AddField(
            model_name="runmodel",
            name="is_replay",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="runmodel",
            name="response_revision",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="truncated",
            field=models.BigIntegerField(db_default=0),
        ),
    ]
