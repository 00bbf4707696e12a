import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studio", "0004_held_drafts"),
    ]

    operations = [
        migrations.AddField(
            model_name="release",
            name="response_revision",
            field=models.PositiveIntegerField(db_default=0),
        ),
        migrations.CreateModel(
            name="ResponseChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
                ("model", models.TextField()),
                ("previous_text", models.TextField(null=True)),
                ("previous_version", models.PositiveIntegerField(null=True)),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studio.benchmark",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studio.question",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["benchmark", "revision"], name="response_revisions")
                ],
            },
        ),
    ]
