import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import studio.encryption
import studio.schema


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studio", "0001_initial"),
    ]

    operations = [
        studio.schema.CreateModels(
            models=[
                migrations.CreateModel(
                    name="Connection",
                    fields=[
                        (
                            "id",
                            models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False),
                        ),
                        (
                            "workspace",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="connections",
                                to="studio.workspace",
                            ),
                        ),
                        ("name", models.CharField(max_length=100)),
                        ("preset", models.CharField(max_length=30)),
                        ("base_url", models.CharField(blank=True, max_length=500)),
                        ("encrypted_key", studio.encryption.EncryptedField(blank=True)),
                        ("from_environment", models.BooleanField(default=False)),
                        ("from_config", models.BooleanField(default=False)),
                        ("allows_private", models.BooleanField(default=False)),
                        ("offered", models.BooleanField(default=True)),
                        ("max_concurrency", models.PositiveIntegerField(null=True)),
                        ("model_names", models.JSONField(default=list)),
                        ("prices", models.JSONField(default=dict)),
                        ("layout", models.JSONField(default=dict)),
                        ("last_test", models.JSONField(default=dict)),
                        ("created_at", models.DateTimeField(auto_now_add=True)),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(
                                condition=models.Q(("from_environment", True)),
                                fields=("workspace", "preset"),
                                name="one_environment_connection",
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Throttle",
                    fields=[
                        (
                            "connection",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                serialize=False,
                                to="verification.connection",
                            ),
                        ),
                        ("state", models.JSONField(default=dict)),
                    ],
                ),
                migrations.CreateModel(
                    name="RunPreset",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "workspace",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="studio.workspace",
                            ),
                        ),
                        ("name", models.CharField(max_length=100)),
                        ("config", models.JSONField()),
                        ("updated_at", models.DateTimeField(auto_now=True)),
                    ],
                    options={
                        "ordering": ["name"],
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("workspace", "name"), name="one_runpreset"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="SavedModel",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "workspace",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="studio.workspace",
                            ),
                        ),
                        ("name", models.CharField(max_length=100)),
                        ("config", models.JSONField()),
                        ("updated_at", models.DateTimeField(auto_now=True)),
                    ],
                    options={
                        "ordering": ["name"],
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("workspace", "name"), name="one_savedmodel"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="TraceFile",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "benchmark",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="studio.benchmark",
                            ),
                        ),
                        ("digest", models.CharField(blank=True, max_length=32)),
                    ],
                ),
                migrations.CreateModel(
                    name="Trace",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "file",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="traces",
                                to="verification.tracefile",
                            ),
                        ),
                        ("md5", models.CharField(max_length=32)),
                        ("text", models.TextField()),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(fields=("file", "md5"), name="one_trace")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Run",
                    fields=[
                        (
                            "id",
                            models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False),
                        ),
                        (
                            "benchmark",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="runs",
                                to="studio.benchmark",
                            ),
                        ),
                        ("number", models.PositiveIntegerField()),
                        ("name", models.CharField(blank=True, max_length=200)),
                        (
                            "status",
                            models.CharField(
                                choices=[
                                    ("hidden", "Hidden"),
                                    ("queued", "Queued"),
                                    ("running", "Running"),
                                    ("paused", "Paused"),
                                    ("cancelled", "Cancelled"),
                                    ("finished", "Finished"),
                                    ("incomplete", "Incomplete"),
                                ],
                                default="hidden",
                                max_length=12,
                            ),
                        ),
                        ("reason", models.TextField(blank=True)),
                        ("settings", models.JSONField(default=dict)),
                        ("judging", models.JSONField(default=dict)),
                        (
                            "rubric",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                null=True,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="studio.rubricrevision",
                            ),
                        ),
                        (
                            "release",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="runs",
                                to="studio.release",
                            ),
                        ),
                        ("selection", models.JSONField(default=dict)),
                        ("questions", models.PositiveIntegerField(default=0)),
                        ("replicates", models.PositiveIntegerField(default=1)),
                        ("left_out", models.JSONField(default=dict)),
                        (
                            "reuses",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="verification.run",
                            ),
                        ),
                        ("in_foreground", models.BooleanField(default=False)),
                        ("concurrency", models.PositiveIntegerField(null=True)),
                        ("max_cost", models.FloatField(null=True)),
                        ("time_limit", models.FloatField(null=True)),
                        (
                            "created_by",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        ("created_at", models.DateTimeField(auto_now_add=True)),
                        ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                        ("results_at_start", models.PositiveIntegerField(default=0)),
                        ("ended_at", models.DateTimeField(null=True)),
                        ("archived", models.BooleanField(default=False)),
                    ],
                    options={
                        "indexes": [models.Index(fields=["status"], name="run_status")],
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("benchmark", "number"), name="one_run_number"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="RunModel",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "run",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="run_models",
                                to="verification.run",
                            ),
                        ),
                        (
                            "role",
                            models.CharField(
                                choices=[
                                    ("answering", "Answering"),
                                    ("judge", "Judge"),
                                    ("embedding", "Embedding"),
                                ],
                                max_length=12,
                            ),
                        ),
                        ("name", models.TextField()),
                        ("label", models.TextField()),
                        ("alias", models.TextField(blank=True)),
                        (
                            "traces",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="verification.tracefile",
                            ),
                        ),
                        (
                            "connection",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.RESTRICT,
                                related_name="+",
                                to="verification.connection",
                            ),
                        ),
                        ("settings", models.JSONField(default=dict)),
                        ("price", models.JSONField(null=True)),
                        ("adaptations", models.JSONField(default=list)),
                        ("calls", models.BigIntegerField(default=0)),
                        ("input_tokens", models.BigIntegerField(default=0)),
                        ("cached_tokens", models.BigIntegerField(default=0)),
                        ("output_tokens", models.BigIntegerField(default=0)),
                        ("cost", models.FloatField(default=0)),
                        ("unpriced_calls", models.BigIntegerField(default=0)),
                    ],
                    options={
                        "ordering": ["id"],
                    },
                ),
                migrations.CreateModel(
                    name="Pairing",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "run",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="pairings",
                                to="verification.run",
                            ),
                        ),
                        (
                            "answering",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.runmodel",
                            ),
                        ),
                        (
                            "judge",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.runmodel",
                            ),
                        ),
                        ("majority", models.BooleanField(default=False)),
                        ("label", models.TextField()),
                        ("clusters", models.JSONField(default=list)),
                    ],
                    options={
                        "ordering": ["id"],
                    },
                ),
                migrations.CreateModel(
                    name="Lease",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "run",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.run",
                            ),
                        ),
                        ("renewed_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                ),
                migrations.CreateModel(
                    name="Trial",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "run",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="trials",
                                to="verification.run",
                            ),
                        ),
                        (
                            "question",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="studio.question",
                            ),
                        ),
                        (
                            "question_revision",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="studio.questionrevision",
                            ),
                        ),
                        (
                            "template_revision",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                null=True,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="studio.templaterevision",
                            ),
                        ),
                        (
                            "answering",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="verification.runmodel",
                            ),
                        ),
                        ("replicate", models.PositiveIntegerField()),
                        ("open", models.BooleanField(default=True)),
                        ("lease", models.BigIntegerField(null=True)),
                        (
                            "response",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                null=True,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="verification.response",
                            ),
                        ),
                        ("key", models.CharField(max_length=32, null=True)),
                    ],
                    options={
                        "indexes": [
                            models.Index(fields=["run", "id"], name="trials_in_order"),
                            models.Index(
                                condition=models.Q(("open", True)),
                                fields=["run", "lease", "id"],
                                name="open_trials",
                            ),
                            models.Index(
                                condition=models.Q(("key__isnull", False)),
                                fields=["run", "key"],
                                name="trial_keys",
                            ),
                            models.Index(fields=["run", "question"], name="trial_questions"),
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="BenchCall",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "benchmark",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="studio.benchmark",
                            ),
                        ),
                        ("key", models.CharField(max_length=32)),
                        ("asked", models.CharField(blank=True, max_length=32)),
                        ("model", models.TextField()),
                        (
                            "run",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.run",
                            ),
                        ),
                        ("fault", models.CharField(blank=True, max_length=40)),
                        ("cut_off", models.BooleanField(default=False)),
                        ("cost", models.FloatField(null=True)),
                        ("detail", models.TextField(blank=True)),
                        ("text", models.TextField(blank=True)),
                        (
                            "created_by",
                            models.ForeignKey(
                                db_index=False,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                    ],
                    options={
                        "indexes": [
                            models.Index(fields=["benchmark", "asked"], name="bench_responses")
                        ],
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("benchmark", "key"), name="one_bench_call"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Checkup",
                    fields=[
                        (
                            "benchmark",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                related_name="+",
                                serialize=False,
                                to="studio.benchmark",
                            ),
                        ),
                        ("chosen", models.JSONField(default=dict)),
                        ("basis", models.CharField(blank=True, max_length=32)),
                        ("totals", models.JSONField(default=dict)),
                        ("checked_at", models.DateTimeField(null=True)),
                        (
                            "errand",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="studio.errand",
                            ),
                        ),
                        ("stopping", models.BooleanField(default=False)),
                    ],
                ),
                migrations.CreateModel(
                    name="Preamble",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "model",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.runmodel",
                            ),
                        ),
                        ("digest", models.CharField(max_length=32)),
                        ("system", models.TextField()),
                        ("schema", models.JSONField(null=True)),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(fields=("model", "digest"), name="one_preamble")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Response",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "model",
                            models.ForeignKey(
                                db_constraint=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="verification.runmodel",
                            ),
                        ),
                        ("key", models.CharField(max_length=32)),
                        ("fault", models.CharField(blank=True, max_length=40)),
                        ("cut_off", models.BooleanField()),
                        ("attempts", models.PositiveIntegerField()),
                        ("milliseconds", models.PositiveIntegerField()),
                        ("input_tokens", models.BigIntegerField()),
                        ("cached_tokens", models.BigIntegerField()),
                        ("output_tokens", models.BigIntegerField()),
                        ("cost", models.FloatField(null=True)),
                        ("created_at", models.DateTimeField()),
                        ("preamble_digest", models.CharField(max_length=32)),
                        ("detail", models.TextField(blank=True)),
                        ("text", models.TextField(blank=True)),
                        ("messages", models.JSONField()),
                    ],
                ),
                migrations.CreateModel(
                    name="Judgement",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "model",
                            models.ForeignKey(
                                db_constraint=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="verification.runmodel",
                            ),
                        ),
                        ("key", models.CharField(max_length=32)),
                        ("fault", models.CharField(blank=True, max_length=40)),
                        ("cut_off", models.BooleanField()),
                        ("attempts", models.PositiveIntegerField()),
                        ("milliseconds", models.PositiveIntegerField()),
                        ("input_tokens", models.BigIntegerField()),
                        ("cached_tokens", models.BigIntegerField()),
                        ("output_tokens", models.BigIntegerField()),
                        ("cost", models.FloatField(null=True)),
                        ("created_at", models.DateTimeField()),
                        ("preamble_digest", models.CharField(max_length=32)),
                        ("detail", models.TextField(blank=True)),
                        ("text", models.TextField(blank=True)),
                        ("messages", models.JSONField()),
                        (
                            "response",
                            models.ForeignKey(
                                db_constraint=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="verification.response",
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="Result",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "trial",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="results",
                                to="verification.trial",
                            ),
                        ),
                        (
                            "pairing",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="results",
                                to="verification.pairing",
                            ),
                        ),
                        (
                            "question",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="studio.question",
                            ),
                        ),
                        (
                            "outcome",
                            models.CharField(
                                choices=[
                                    ("passed", "Passed"),
                                    ("failed", "Failed"),
                                    ("unscored", "Unscored"),
                                ],
                                max_length=8,
                            ),
                        ),
                        ("reason", models.CharField(blank=True, max_length=40)),
                        ("score", models.FloatField(null=True)),
                        ("mistake", models.BigIntegerField(null=True)),
                        ("flags", models.TextField(blank=True)),
                        ("missed", models.TextField(blank=True)),
                        ("detail", models.TextField(blank=True)),
                        ("judgement_ids", models.JSONField(default=list)),
                        ("fields", models.JSONField(default=list)),
                        ("traits", models.JSONField(db_default=[], default=list)),
                        ("marks", models.TextField(blank=True, db_default="")),
                        ("confidence", models.FloatField(null=True)),
                    ],
                    options={
                        "indexes": [
                            models.Index(
                                fields=[
                                    "pairing",
                                    "outcome",
                                    "reason",
                                    "question",
                                    "trial",
                                    "score",
                                    "mistake",
                                    "id",
                                ],
                                name="result_figures",
                            ),
                            models.Index(
                                condition=models.Q(("confidence__isnull", False)),
                                fields=["pairing", "confidence", "outcome"],
                                name="result_confidences",
                            ),
                        ],
                        "constraints": [
                            models.UniqueConstraint(fields=("trial", "pairing"), name="one_result")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Tally",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "pairing",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.pairing",
                            ),
                        ),
                        (
                            "outcome",
                            models.CharField(
                                choices=[
                                    ("passed", "Passed"),
                                    ("failed", "Failed"),
                                    ("unscored", "Unscored"),
                                ],
                                max_length=8,
                            ),
                        ),
                        ("reason", models.CharField(blank=True, max_length=40)),
                        ("results", models.BigIntegerField()),
                        ("score", models.FloatField()),
                        ("responses", models.BigIntegerField()),
                        ("milliseconds", models.BigIntegerField()),
                        ("priced", models.BigIntegerField()),
                        ("cost", models.FloatField()),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("pairing", "outcome", "reason"), name="one_outcome_tally"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="FieldTally",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "pairing",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.pairing",
                            ),
                        ),
                        ("name", models.CharField(max_length=64)),
                        ("results", models.BigIntegerField()),
                        ("passed", models.BigIntegerField()),
                        ("earned", models.FloatField()),
                        ("lost", models.FloatField()),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(fields=("pairing", "name"), name="one_tally")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Roster",
                    fields=[
                        (
                            "run",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                related_name="+",
                                serialize=False,
                                to="verification.run",
                            ),
                        ),
                        ("questions", models.TextField()),
                        ("asked", models.TextField()),
                        ("expected", models.TextField()),
                        ("templates", models.TextField()),
                    ],
                ),
                migrations.CreateModel(
                    name="Group",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "run",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.run",
                            ),
                        ),
                        (
                            "kind",
                            models.CharField(
                                choices=[
                                    ("tag", "Tag"),
                                    ("template", "Template"),
                                    ("metadata", "Metadata"),
                                ],
                                max_length=8,
                            ),
                        ),
                        ("column", models.CharField(blank=True, max_length=200)),
                        ("value", models.CharField(max_length=200)),
                        ("questions", models.TextField()),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("run", "kind", "column", "value"), name="one_group"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Thread",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "question",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="threads",
                                to="studio.question",
                            ),
                        ),
                        (
                            "pairing",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.pairing",
                            ),
                        ),
                        (
                            "trial",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                null=True,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="verification.trial",
                            ),
                        ),
                        ("resolved", models.BooleanField(default=False)),
                    ],
                ),
                migrations.CreateModel(
                    name="Comment",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "thread",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="comments",
                                to="verification.thread",
                            ),
                        ),
                        ("text", models.TextField()),
                        (
                            "created_by",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        ("created_at", models.DateTimeField(auto_now_add=True)),
                    ],
                    options={
                        "ordering": ["id"],
                    },
                ),
                migrations.CreateModel(
                    name="Notice",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "comment",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.comment",
                            ),
                        ),
                        (
                            "user",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="ShareLink",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "benchmark",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="links",
                                to="studio.benchmark",
                            ),
                        ),
                        (
                            "release",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="studio.release",
                            ),
                        ),
                        (
                            "run",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.run",
                            ),
                        ),
                        (
                            "level",
                            models.CharField(
                                choices=[
                                    ("totals", "Totals only"),
                                    ("questions", "With questions"),
                                    ("answers", "With questions and answers"),
                                ],
                                default="totals",
                                max_length=12,
                            ),
                        ),
                        ("label", models.CharField(blank=True, max_length=200)),
                        ("digest", models.CharField(max_length=32, unique=True)),
                        (
                            "maker",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="studio.membership",
                            ),
                        ),
                        ("created_at", models.DateTimeField(auto_now_add=True)),
                        ("expires_at", models.DateTimeField()),
                    ],
                ),
                migrations.CreateModel(
                    name="MarkTally",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "pairing",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="verification.pairing",
                            ),
                        ),
                        ("key", models.CharField(max_length=12)),
                        ("measure", models.CharField(max_length=12)),
                        ("name", models.TextField()),
                        ("label", models.TextField()),
                        ("part", models.TextField()),
                        ("scale", models.CharField(max_length=12)),
                        ("low", models.FloatField(null=True)),
                        ("high", models.FloatField(null=True)),
                        ("higher_is_better", models.BooleanField(null=True)),
                        ("results", models.BigIntegerField()),
                        ("total", models.FloatField()),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("pairing", "key"), name="one_mark_tally"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="ReviewQueue",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "run",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="queues",
                                to="verification.run",
                            ),
                        ),
                        (
                            "kind",
                            models.CharField(
                                choices=[("audit", "Audit"), ("triage", "Triage")], max_length=12
                            ),
                        ),
                        ("frame", models.JSONField(default=dict)),
                        ("closed", models.BooleanField(default=False)),
                        (
                            "created_by",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        ("created_at", models.DateTimeField(auto_now_add=True)),
                    ],
                ),
                migrations.CreateModel(
                    name="Turn",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "queue",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="turns",
                                to="verification.reviewqueue",
                            ),
                        ),
                        (
                            "trial",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="verification.trial",
                            ),
                        ),
                        (
                            "seat",
                            models.PositiveSmallIntegerField(
                                choices=[(1, "First"), (2, "Second"), (3, "Adjudicator")]
                            ),
                        ),
                        ("position", models.PositiveIntegerField()),
                        ("signals", models.TextField(blank=True)),
                        ("done", models.BooleanField(default=False)),
                        ("reached", models.BooleanField(default=False)),
                        (
                            "holder",
                            models.ForeignKey(
                                db_index=False,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        ("held_at", models.DateTimeField(null=True)),
                        (
                            "skipped_by",
                            models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL),
                        ),
                    ],
                    options={
                        "indexes": [
                            models.Index(fields=["queue", "position"], name="queue_order"),
                            models.Index(
                                condition=models.Q(("done", False)),
                                fields=["queue", "position"],
                                name="open_turns",
                            ),
                        ],
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("trial", "queue", "seat"), name="one_turn"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Review",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "benchmark",
                            models.ForeignKey(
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
                        (
                            "revision",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="studio.questionrevision",
                            ),
                        ),
                        ("recorded_model", models.TextField(blank=True)),
                        ("recorded_text", models.TextField(blank=True)),
                        ("passed", models.BooleanField(null=True)),
                        (
                            "created_by",
                            models.ForeignKey(
                                db_index=False,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                        (
                            "response",
                            models.ForeignKey(
                                db_constraint=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="verification.response",
                            ),
                        ),
                        ("key", models.CharField(max_length=32)),
                        (
                            "kind",
                            models.CharField(
                                choices=[
                                    ("audit", "Audit"),
                                    ("triage", "Triage"),
                                    ("direct", "Review"),
                                    ("adjudication", "Adjudication"),
                                ],
                                max_length=12,
                            ),
                        ),
                        (
                            "turn",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="reviews",
                                to="verification.turn",
                            ),
                        ),
                        (
                            "replaces",
                            models.OneToOneField(
                                db_constraint=False,
                                null=True,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="replacement",
                                to="verification.review",
                            ),
                        ),
                        ("blind", models.BooleanField(default=False)),
                        (
                            "cause",
                            models.CharField(
                                blank=True,
                                choices=[
                                    ("misread", "The judge misread"),
                                    ("too_strict", "The template is too strict"),
                                    ("too_loose", "The template is too loose"),
                                    ("wrong_reference", "The reference is wrong"),
                                    ("ambiguous", "The question is ambiguous"),
                                ],
                                max_length=20,
                            ),
                        ),
                        ("corrections", models.JSONField(default=dict)),
                        ("note", models.TextField(blank=True)),
                    ],
                ),
            ],
        ),
    ]
