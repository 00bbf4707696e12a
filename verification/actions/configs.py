"""From a configuration to a launch, and back. Presets, Python and YAML all pass through here."""

import os
from itertools import batched
from typing import Any

from django.db import transaction
from pydantic import SecretStr

from studio import bulk, encryption
from studio.actions.benchmarks import recorded_models
from studio.errors import InputError, reported
from studio.models import Benchmark, Workspace
from studio.text import counted, digest, listed, md5, quoted
from verification.actions import connections
from verification.actions.launch import Launch, ModelChoice
from verification.configs.models import ModelConfig
from verification.configs.presets import FewShotConfig, PromptConfig, VerificationConfig
from verification.models import Connection, SavedModel, Trace, TraceFile
from verification.providers.endpoints import FUNCTION, PRESETS, tidy_address
lazy from verification.providers import functions

MANUAL = "manual"
# By Karenina's name for it.
_SERVICES = {"google_genai": "gemini", "google": "gemini", "azure_openai": "azure"}


def launch_of(
    config: VerificationConfig, benchmark: Benchmark, for_members: bool = False
) -> tuple[Launch, list[str]]:
    """With warnings. `for_members` leaves out each model that they could not choose themselves."""
    notes = config.all_notes()

    def choices(models: list[ModelConfig]) -> list[ModelChoice]:
        found = []
        for model in models:
            try:
                if model.is_manual:
                    found.append(_manual(benchmark, model, notes))
                else:
                    found.append(choice_of(benchmark.workspace, model, for_members))
            except InputError as error:
                if not for_members:
                    raise
                notes.append(f"{quoted(model.model_name or MANUAL)} was left out. {error}")
        return found

    launch = Launch(
        benchmark,
        choices(config.answering_models),
        choices(config.parsing_models),
        next(iter(choices([config.embedding_model] if config.embedding_model else [])), None),
        config.answer_settings(),
        replicates=config.replicate_count,
        concurrency=_concurrency(config),
        max_cost=config.max_cost,
        time_limit=config.time_limit,
        judging=config.judge_settings(),
    )
    _share_system_prompt(launch)
    pools, keys = launch.settings.pools, benchmark.live_questions().values_list("key", flat=True)
    if pools and (unknown := pools.keys() - keys):
        named = listed(map(quoted, sorted(unknown)[:3]))
        notes.append(f"question_configs names questions that are not here, such as {named}.")
    return launch, notes


def config_of(launch: Launch) -> VerificationConfig:
    """All but which questions it takes."""
    judging = launch.judging
    return VerificationConfig(
        answering_models=[*map(model_config_of, launch.answering)],
        parsing_models=[*map(model_config_of, launch.judges)],
        embedding_model=launch.embedding and model_config_of(launch.embedding),
        replicate_count=launch.replicates,
        evaluation_mode=judging.mode,
        rubric_trait_names=judging.trait_names,
        rubric_evaluation_strategy="sequential" if judging.call_per_trait else "batch",
        abstention_enabled=judging.abstention,
        sufficiency_enabled=judging.sufficiency,
        deep_judgment_mode="full" if judging.require_quotes else "disabled",
        few_shot_config=FewShotConfig.of(launch.settings),
        prompt_config=PromptConfig(
            generation=launch.settings.system_prompt,
            parsing=judging.reading_instructions,
            rubric_evaluation=judging.rating_instructions,
            reference=judging.reference_prompt,
        ),
        async_max_workers=launch.concurrency,
        confidence=launch.settings.confidence,
        majority=judging.majority,
        max_cost=launch.max_cost,
        time_limit=launch.time_limit,
    )


def model_config_of(choice: ModelChoice) -> ModelConfig:
    place = (
        {"connection": str(choice.connection.id)} if choice.connection else {"interface": MANUAL}
    )
    named = {"id": choice.alias or None, "model_name": choice.name}
    return ModelConfig(**named | place | choice.settings.stored())


def choice_of(workspace: Workspace, model: ModelConfig, for_members: bool = False) -> ModelChoice:
    """Of a model that is called. Its name may be that of a saved model."""
    if model.function:
        return _function(workspace, model)
    given, model = model, _as_saved(workspace, model)
    connection = _connection(workspace, model, for_members)
    kinds = (None, connection.preset, connection.service.api)
    if model is not given and given.model_provider not in kinds:
        raise InputError(
            f"The saved model {quoted(given.model_name)} is not at {quoted(given.model_provider)}."
        )
    if for_members and not connection.offered:
        raise InputError("Its connection is not open to this workspace.")
    return ModelChoice(model.model_name or "", connection, model.settings, alias=model.id or "")


def _as_saved(workspace: Workspace, model: ModelConfig) -> ModelConfig:
    """With an address, or with a connection's id as the launch page gives, a name is just that."""
    saved = SavedModel.objects.filter(workspace=workspace, name=model.model_name or "").first()
    has_address = model.endpoint_base_url or model.anthropic_base_url
    if not saved or has_address or _with_id(workspace, model.connection):
        return model
    own = model.settings.stored() | {"id": model.id or saved.name}
    own |= {"connection": model.connection} if model.connection else {}
    with reported(saved.name):
        return ModelConfig.model_validate(
            {"model_provider": model.model_provider} | saved.config | own
        )


def _with_id(workspace: Workspace, id_: str | None) -> Connection | None:
    own = Connection.objects.filter(workspace=workspace).exclude(preset=FUNCTION.api)
    return next((c for c in own if str(c.id) == id_), None) if id_ else None


def _connection(workspace: Workspace, model: ModelConfig, for_members: bool) -> Connection:
    name, provider = model.model_name or "", (model.model_provider or "").lower()
    if model.connection:
        by_id = _with_id(workspace, model.connection)
        return by_id or connections.operators_connection(workspace, name, None, model.connection)
    for api, address, key in (
        ("openai", model.endpoint_base_url, model.endpoint_api_key),
        ("anthropic", model.anthropic_base_url, model.anthropic_api_key),
    ):
        if address or key:
            if for_members:
                raise InputError("Only the operator can name an address or a key.")
            return _at_address(workspace, api, address, key, model.interface)
    if model.interface == "openai_endpoint":
        raise InputError(
            f"{quoted(name)} has the interface openai_endpoint, but no endpoint_base_url."
        )
    by_interface = {"openrouter": "openrouter", "claude_tool": "anthropic"}.get(model.interface)
    service = by_interface or _SERVICES.get(provider, provider)
    if for_members and service in ("", *connections.ENVIRONMENT_APIS):
        return _open_to_members(workspace, name, service)
    if service in ("", *connections.ENVIRONMENT_APIS):
        return connections.operators_connection(workspace, name, service or None, None)
    if service not in PRESETS:
        raise InputError(
            f"The model_provider {quoted(provider)} is not supported. Connect its OpenAI-style "
            "address on the Models page, and name that as the model's connection."
        )
    saved = list(connections.offered(workspace).filter(preset=service))
    if len(found := [c for c in saved if name in c.model_names] or saved) != 1:
        raise InputError(
            f"{quoted(name)} needs one {PRESETS[service].label} connection, and there are "
            f"{len(found)}. Make one on the Models page, or name one as the model's connection."
        )
    return found[0]


def _open_to_members(workspace: Workspace, name: str, api: str) -> Connection:
    """As for a command, but the environment counts only once it is granted."""
    offered = [c for c in connections.offered(workspace) if api in ("", c.service.api)]
    usual = api or connections.usual_api(name)
    granted = [c for c in offered if c.from_environment and c.preset == usual]
    if len(found := granted or [c for c in offered if name in c.model_names]) != 1:
        raise InputError("No one connection here lists it, so add it below.")
    return found[0]


def _at_address(
    workspace: Workspace, api: str, address: str | None, secret: SecretStr | None, interface: str
) -> Connection:
    """It has the key that came with it, or the one saved for this very address, or none."""
    if not address and (api == "openai" or interface == "openai_endpoint"):
        raise InputError("endpoint_api_key goes with an endpoint_base_url.")
    url = tidy_address(address.strip(), api) if address else PRESETS[api].base_url
    url += "/v1" * (api == "openai" and url.count("/") == 2)
    key = secret.get_secret_value() if secret else ""
    there = Connection.objects.filter(workspace=workspace, base_url=url).order_by("created_at")
    for connection in there.filter(offered=True) if not key else ():
        if connection.service.api == api:
            return connection
    values: dict[str, Any] = {"preset": f"{api}_compatible", "from_config": True, "offered": False}
    for connection in there.filter(**values):
        if encryption.decrypt(connection.encrypted_key) == key:
            return connection
    connection = Connection(workspace=workspace, name=url[:100], base_url=url, **values)
    connection.allows_private = True
    connection.set_key(key)
    connection.save()
    return connection


def _function(workspace: Workspace, model: ModelConfig) -> ModelChoice:
    assert model.function
    named = model.function if hasattr(model.function, "__qualname__") else type(model.function)
    name = model.id or model.model_name or f"{named.__module__}:{named.__qualname__}"
    functions.admit(name, model.function)
    return ModelChoice(name, connections.function_connection(workspace))


def _manual(benchmark: Benchmark, model: ModelConfig, notes: list[str]) -> ModelChoice:
    name = model.model_name or MANUAL
    if (traces := model.manual_traces) is None:
        if name not in recorded_models(benchmark):
            raise InputError(
                f"This benchmark has no responses recorded as {quoted(name)}, and no manual "
                "traces were given (--manual-traces)."
            )
        return ModelChoice(name)
    texts = benchmark.live_questions().values_list("text", flat=True).iterator()
    if (strays := traces.keys() - map(md5, texts)) == traces.keys():
        raise InputError("No trace is for a question here. A key is the MD5 of a question's text.")
    if strays:
        notes.append(f"No question matches {counted(len(strays), 'trace')}, such as {min(strays)}.")
    whole = digest(traces)
    if not (file := TraceFile.objects.filter(benchmark=benchmark, digest=whole).first()):
        file = TraceFile.objects.create(benchmark=benchmark)
        for rows in batched(traces.items(), 2000):
            with transaction.atomic():
                bulk.insert(Trace, "md5 text", rows, file_id=file.pk)
        TraceFile.objects.filter(id=file.pk).update(digest=whole)
    return ModelChoice(name, alias=model.id or "", traces=file.pk)


def _share_system_prompt(launch: Launch) -> None:
    """One that all answering models have is the run's, where pages show it and flags replace it."""
    prompts = {choice.settings.system_prompt for choice in launch.answering if choice.connection}
    if len(prompts) == 1 and (prompt := prompts.pop()):
        whole = "\n\n".join(filter(None, [prompt, launch.settings.system_prompt]))
        launch.settings = launch.settings.model_copy(update={"system_prompt": whole})
        launch.drop_own_system_prompts()


def _concurrency(config: VerificationConfig) -> int | None:
    enabled = os.environ.get("KARENINA_ASYNC_ENABLED", "true").lower() in ("true", "1", "yes")
    if not (config.async_enabled if "async_enabled" in config.model_fields_set else enabled):
        return 1
    workers = os.environ.get("KARENINA_ASYNC_MAX_WORKERS", "")
    limits = [config.async_max_workers or (int(workers[:4]) if workers.isdecimal() else None)]
    return min(filter(None, [*limits, config.max_concurrent_requests]), default=None)
