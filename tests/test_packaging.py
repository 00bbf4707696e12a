import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Django loads these by the names in its settings.
NAMED_IN_SETTINGS = {"psycopg", "whitenoise"}


def canonical(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_each_import_is_declared_and_each_dependency_is_used():
    modules = set(NAMED_IN_SETTINGS)
    for path in [*ROOT.glob("studio/**/*.py"), *ROOT.glob("verification/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules.add(getattr(node, "module", node.names[0].name).partition(".")[0])
    modules -= {"studio", "verification", *sys.stdlib_module_names}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    providers = packages_distributions()
    assert {canonical(providers[module][0]) for module in modules} == {
        canonical(requirement) for requirements in lists for requirement in requirements
    }
