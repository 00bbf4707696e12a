"""Where a provider is, and the services that forms offer."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from studio.errors import InputError
from verification.providers.layouts import Layout

# With room for a version to be added.
MAX_ADDRESS = 490


@dataclass(frozen=True)
class Preset:
    label: str
    api: str
    base_url: str
    help: str = ""
    # Runs on the user's own hardware: no key needed, and no published price.
    local: bool = False
    # OpenAI's reasoning models refuse the older name, and some compatible servers ignore the newer.
    output_limit: str = "max_tokens"
    # The service at `base_url` documents that its output limit covers all billed output tokens.
    enforces_output_limit: bool = False


APPLICATION = Preset(
    "Your own application",
    "application",
    "",
    "The whole address that takes a question by POST, as JSON.",
    local=True,
)
PRESETS = {
    "openai": Preset(
        "OpenAI",
        "openai",
        "https://api.openai.com/v1",
        output_limit="max_completion_tokens",
        enforces_output_limit=True,
    ),
    "anthropic": Preset(
        "Anthropic", "anthropic", "https://api.anthropic.com", enforces_output_limit=True
    ),
    "azure": Preset(
        "Azure OpenAI",
        "openai",
        "https://YOUR-RESOURCE.openai.azure.com/openai/v1",
        "Put your resource's name in the address. Models are called by their deployment names.",
        output_limit="max_completion_tokens",
    ),
    "gemini": Preset("Gemini", "openai", "https://generativelanguage.googleapis.com/v1beta/openai"),
    "openrouter": Preset("OpenRouter", "openai", "https://openrouter.ai/api/v1"),
    "ollama": Preset("Ollama", "openai", "http://localhost:11434/v1", local=True),
    "vllm": Preset("vLLM", "openai", "http://localhost:8000/v1", local=True),
    "llamacpp": Preset("llama.cpp", "openai", "http://localhost:8080/v1", local=True),
    "openai_compatible": Preset(
        "Other, OpenAI style", "openai", "", "The address usually ends in /v1."
    ),
    "anthropic_compatible": Preset(
        "Other, Anthropic style", "anthropic", "", "Give the address without /v1."
    ),
    "application": APPLICATION,
}
# Apart from those, since no form may offer it.
FUNCTION = Preset("Python function", "function", "", local=True)


@dataclass(frozen=True)
class Endpoint:
    preset: Preset
    base_url: str
    key: str = field(repr=False)
    # The operator's own connections may reach this machine and its network.
    allows_private: bool = False
    # Only then do the SDKs' other environment variables, such as extra headers, apply.
    from_environment: bool = False
    # Of an application.
    layout: Layout | None = field(default=None, hash=False)

    @property
    def enforces_output_limit(self) -> bool:
        return self.preset.enforces_output_limit and self.base_url == self.preset.base_url


def tidy_address(typed: str, api: str) -> str:
    address = typed
    if api != APPLICATION.api:
        address = re.sub(r"(/chat/completions|/v1/messages)$", "", typed.rstrip("/"))
    try:
        url = urlsplit(address)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", address):
        raise InputError("Enter an address that starts with https:// or http://.")
    if len(address) > MAX_ADDRESS:
        raise InputError(f"An address can have at most {MAX_ADDRESS} characters.")
    if "@" in url.netloc or url.query or url.fragment:
        raise InputError("Leave passwords and ? parameters out of the address. The key goes apart.")
    if "YOUR-RESOURCE" in address:
        raise InputError("Replace YOUR-RESOURCE with your resource's name.")
    # Anthropic's SDK adds the version itself.
    return address.removesuffix("/v1") if api == "anthropic" else address
