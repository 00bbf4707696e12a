"""Every route, as every kind of visitor. A new route fails here until it has a rule."""

import gzip
import io
from contextlib import contextmanager
from itertools import product

import pytest
from django.db import connection as database
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from studio.actions import errands, uploads
from studio.actions.members import create_workspace, invite, set_audience
from studio.actions.releases import create_release
from studio.backup.writing import chunks
from studio.models import Benchmark, Role, Workspace
from tests.api.program import OPERATIONS, Program, example
from tests.builders import connect, member, results, sums, verify
from tests.provider import KEY, Fails
from verification.actions.links import create_link
from verification.models import Connection
from verification.review.queues import start_queue

# These need no account, and those that lead anywhere need a secret.
OPEN = {
    "health",
    "api",  # Its operations have rules of their own, below.
    "api-reference",
    "setup",
    "join",
    "shared",
    "account_login",
    "account_reset_password",
    "account_reset_password_done",
    "account_reset_password_from_key",
    "openid_connect_login",
    "openid_connect_callback",
}
# These need an account, and touch nobody else's.
PERSONAL = {"home", "account", "account_change_password", "sign-out", "new-workspace"}
PERSONAL |= {"tokens", "revoke-token"}
# Parameters that name no stored object.
NOT_IDS = {"preset", "api", "extension"}
# The least role for GET and for POST. None: the route does not take that method.
RULES = {
    "workspace": (Role.VIEWER, None),
    "change-workspace": (None, Role.OWNER),
    "members": (Role.VIEWER, None),
    "leave": (None, Role.VIEWER),
    "change-role": (None, Role.OWNER),
    "remove-member": (None, Role.OWNER),
    "invite": (None, Role.OWNER),
    "withdraw-invitation": (None, Role.OWNER),
    "audience": (Role.VIEWER, Role.CURATOR),
    "load-example": (None, Role.CURATOR),
    "new-benchmark": (Role.CURATOR, Role.CURATOR),
    "import-benchmark": (Role.CURATOR, Role.CURATOR),
    "import-questions": (Role.CURATOR, Role.CURATOR),
    "review-import": (Role.CURATOR, Role.CURATOR),
    "discard-import": (None, Role.CURATOR),
    "errand": (Role.CURATOR, None),
    "connections": (Role.VIEWER, None),
    "new-connection": (Role.OWNER, Role.OWNER),
    "grant-environment": (None, Role.OWNER),
    "connection": (Role.OWNER, Role.OWNER),
    "list-models": (None, Role.OWNER),
    "test-connection": (None, Role.OWNER),
    "remove-connection": (None, Role.OWNER),
    "benchmark": (Role.VIEWER, None),
    "change-questions": (None, Role.CURATOR),
    "apply-template": (None, Role.CURATOR),
    "latest-outcomes": (Role.VIEWER, None),
    "question-row": (Role.CURATOR, Role.CURATOR),
    "question-history": (Role.VIEWER, Role.CURATOR),
    "archive-benchmark": (None, Role.CURATOR),
    "purge-benchmark": (None, Role.OWNER),
    "archive-run": (None, Role.CURATOR),
    "purge-run": (None, Role.OWNER),
    "benchmark-settings": (Role.CURATOR, Role.CURATOR),
    "export-benchmark": (Role.VIEWER, None),
    "export-checkpoint": (Role.VIEWER, None),
    "template-source": (Role.VIEWER, None),
    "new-question": (Role.CURATOR, Role.CURATOR),
    "question": (Role.VIEWER, Role.CURATOR),
    "delete-question": (None, Role.CURATOR),
    "restore-question": (None, Role.CURATOR),
    "new-bench": (None, Role.CURATOR),
    "bench": (None, Role.CURATOR),
    "checks": (Role.VIEWER, Role.CURATOR),
    "rubric": (Role.VIEWER, Role.CURATOR),
    "rubric-bench": (None, Role.CURATOR),
    "draft-questions": (None, Role.CURATOR),
    "activity": (Role.VIEWER, None),
    "benchmark-activity": (Role.VIEWER, None),
    "dismiss-notice": (None, Role.VIEWER),
    "approve-questions": (None, Role.REVIEWER),
    "advance-question": (None, Role.REVIEWER),
    "require-approval": (None, Role.OWNER),
    "question-comments": (Role.VIEWER, Role.REVIEWER),
    "result-comments": (Role.VIEWER, Role.REVIEWER),
    "releases": (Role.VIEWER, Role.CURATOR),
    "compare-releases": (Role.VIEWER, None),
    "release": (Role.VIEWER, None),
    "restore-release": (None, Role.CURATOR),
    "export-release": (Role.VIEWER, None),
    "copy-benchmark": (Role.CURATOR, Role.CURATOR),
    "links": (Role.CURATOR, Role.CURATOR),
    "revoke-link": (None, Role.CURATOR),
    "runs": (Role.VIEWER, None),
    "launch": (Role.CURATOR, Role.CURATOR),
    "forecast": (None, Role.CURATOR),
    "run": (Role.VIEWER, None),
    "pause-run": (None, Role.CURATOR),
    "resume-run": (None, Role.CURATOR),
    "cancel-run": (None, Role.CURATOR),
    "run-breakdown": (Role.VIEWER, None),
    "run-questions": (Role.VIEWER, None),
    "compare": (Role.VIEWER, None),
    "run-report": (Role.VIEWER, None),
    "export-results": (Role.VIEWER, None),
    "result": (Role.VIEWER, None),
    "reviews": (Role.VIEWER, Role.REVIEWER),
    "response-to-bench": (None, Role.CURATOR),
    "pin-response": (None, Role.CURATOR),
    "review": (Role.VIEWER, Role.REVIEWER),
    "queue": (Role.REVIEWER, Role.REVIEWER),
    "close-queue": (None, Role.REVIEWER),
    "turn": (Role.REVIEWER, Role.REVIEWER),
}

# The least role for each operation of the REST API.
API_RULES = {
    name: role
    for role, names in {
        Role.VIEWER: "who_am_i list_connections list_benchmarks get_benchmark export_benchmark "
        "list_questions get_question list_templates get_template get_rubric "
        "list_releases get_release export_release list_runs get_run get_summary "
        "list_results get_result export_results list_reviews",
        Role.REVIEWER: "approve_question review_result withdraw_review",
        Role.CURATOR: "create_benchmark import_benchmark change_benchmark import_questions "
        "add_question edit_question delete_question restore_question set_status "
        "add_template edit_template edit_rubric create_release restore_release "
        "launch_run pause_run resume_run cancel_run",
    }.items()
    for name in names.split()
}


def routes(patterns=None, outer=()):
    for pattern in patterns or get_resolver().url_patterns:
        parameters = (*outer, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, parameters)
        else:
            yield pattern.name, parameters


ROUTES = dict(routes())


def scene(workspace, provider):
    """A value for each parameter of any route."""
    benchmark, connection = sums(workspace), connect(workspace, provider)
    run = verify(benchmark, connection)
    ids = {
        "slug": workspace.slug,
        "preset": "ollama",
        "api": "openai",
        "extension": "csv",
        "connection_id": connection.id,
    }
    ids |= {"benchmark_id": benchmark.id, "question_id": benchmark.questions.get().id}
    ids["template_id"] = benchmark.templates.get().id
    ids["member_id"] = member(workspace, Role.VIEWER, "someone").memberships.get().id
    invite(workspace, "new@example.com", Role.VIEWER, None)
    ids["invitation_id"] = workspace.invitations.get().id
    ids["upload_id"] = uploads.keep(workspace, benchmark, io.BytesIO(b"Why?"), "a.csv", None).id
    ids["errand_id"] = errands.submit(print, "Waiting", benchmark, None, "/").id
    ids["release_id"] = create_release(benchmark, "v1").id
    ids["link_id"] = create_link(run, member(workspace, Role.CURATOR, "sharer"))[0].id
    turn = start_queue(run, "audit", 1, None).turns.get()
    ids |= {"queue_id": turn.queue_id, "turn_id": turn.id}
    return ids | {"run_id": run.id, "result_id": results(run)[0].id}


def session_of(user):
    """Kept on the user, since signing in takes longer than most visits."""
    if not hasattr(user, "client"):
        user.client = Client()
        user.client.force_login(user)
    return user.client


def visit(user, method, name, ids):
    client = session_of(user) if user else Client()
    url = reverse(name, kwargs={parameter: ids[parameter] for parameter in ROUTES[name]})
    return getattr(client, method)(url, {"nothing": ""})


def methods(name):
    """Each that the route takes, with its least role."""
    return [(m, least) for m, least in zip(("get", "post"), RULES[name], strict=True) if least]


def ids_in(name):
    return [parameter for parameter in ROUTES[name] if parameter not in NOT_IDS]


@contextmanager
def nothing_changes():
    statements = []
    with database.execute_wrapper(
        lambda run, sql, *more: statements.append(sql) or run(sql, *more)
    ):
        yield
    writes = [s for s in statements if s.startswith(("INSERT", "UPDATE", "DELETE"))]
    assert statements
    assert [s for s in writes if "django_session" not in s and "last_login" not in s] == []


def test_every_route_has_a_rule():
    assert sorted(name for name, _ in routes()) == sorted([*OPEN, *PERSONAL, *RULES])


def test_only_the_open_routes_answer_without_an_account(workspace):
    ids = {"token": "guess", "uidb36": "1", "key": "guess", "provider_id": "oidc"}
    ids |= {"operation": "me", "token_id": 1}
    member(workspace)
    for name in OPEN | PERSONAL:
        response = visit(None, "get", name, ids)
        sent_away = response.get("Location", "").startswith("/sign-in/?next=")
        assert (sent_away, response.status_code != 500) == (name in PERSONAL, True), name


def test_c24_only_members_with_the_role_get_through(workspace, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    ids = scene(workspace, provider)
    stranger = member(Workspace.objects.create(slug="other"), name="stranger", is_operator=True)
    members = {role: member(workspace, role, role.label, is_operator=True) for role in Role}
    with nothing_changes():
        for case in product(("get", "post"), RULES):
            method, name = case
            least = dict(methods(name)).get(method)
            lowest = min(least for _, least in methods(name))
            refused = set() if least else {405}
            assert visit(None, *case, ids).url.startswith("/sign-in/"), case
            assert visit(stranger, *case, ids).status_code in {404} | refused, case
            for role in (role for role in Role if role < (least or lowest)):
                assert visit(members[role], *case, ids).status_code in {403} | refused, (case, role)


@pytest.mark.parametrize("method", ["get", "post"])
def test_the_least_role_gets_through(workspace, provider, monkeypatch, method):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    ids = scene(workspace, provider)
    members = {role: member(workspace, role, role.label, is_operator=True) for role in Role}
    for name in RULES:
        if least := dict(methods(name)).get(method):
            session_of(members[least])
            with transaction.atomic():
                assert visit(members[least], method, name, ids).status_code in (200, 302), name
                transaction.set_rollback(True)


def test_c24_another_workspaces_child_is_not_found_under_ones_own_parent(
    workspace, provider, owner
):
    mine = scene(workspace, provider)
    theirs = scene(Workspace.objects.create(slug="other"), provider)
    with nothing_changes():
        statuses = {
            (name, method, child): visit(owner, method, name, mine | {child: theirs[child]})
            for name in RULES
            for child in ids_in(name)[1:]
            for method, _ in methods(name)
        }
    assert ("result", "get", "result_id") in statuses
    assert [case for case, response in statuses.items() if response.status_code != 404] == []


def test_a_restricted_benchmark_is_absent_for_all_but_its_named_members(workspace, provider):
    ids = scene(workspace, provider)
    hidden = Benchmark.objects.get(id=ids["benchmark_id"])
    Benchmark.objects.filter(id=hidden.id).update(name="Held out")
    named, curator = (member(workspace, Role.CURATOR, name) for name in ("named", "unnamed"))
    viewer, owner = member(workspace, Role.VIEWER, "viewer"), member(workspace)
    set_audience(hidden, named.places, None)
    # Any other id, one that is added later too, is taken to be of something in the benchmark.
    of_the_workspace = {"slug", "connection_id", "member_id", "invitation_id"}
    inside = [name for name in RULES if set(ids_in(name)) - of_the_workspace]
    with nothing_changes():
        for name in inside:
            for method, _ in methods(name):
                statuses = {visit(u, method, name, ids).status_code for u in (curator, viewer)}
                assert statuses == {404}, name
    for name in (name for name in RULES if RULES[name][0]):
        if name in inside:
            insider = owner if RULES[name][0] == Role.OWNER else named
            assert visit(insider, "get", name, ids).status_code in (200, 302), name
        else:
            page = visit(curator, "get", name, ids).getvalue().decode()
            assert not [
                t for t in ("Held out", ids["benchmark_id"], ids["run_id"]) if str(t) in page
            ]
    assert all("Held out" in visit(u, "get", "workspace", ids).text for u in (named, owner))


def test_an_upload_or_errand_without_a_benchmark_is_its_makers(workspace, owner):
    maker, other = (member(workspace, Role.CURATOR, name) for name in ("maker", "other"))
    ids = {
        "upload_id": uploads.keep(workspace, None, io.BytesIO(b"Why?"), "a.csv", maker).id,
        "errand_id": errands.submit(print, "Waiting", workspace, maker, "/").id,
    }
    for name in ("review-import", "errand"):
        statuses = [visit(user, "get", name, ids).status_code for user in (maker, owner, other)]
        assert statuses == [200, 200, 404]


@pytest.mark.parametrize(("status", "shown_in"), [(401, "run"), (500, "result")])
def test_c25_an_echoed_key_is_in_no_page_export_log_or_backup(
    workspace, provider, owner, client, caplog, status, shown_in
):
    ids = scene(workspace, provider)
    provider.answer = Fails(status, {"error": {"message": f"Echoed {KEY}"}})
    client.post(reverse("test-connection", args=[ids["connection_id"]]), {"model": "m"})
    run = verify(Benchmark.objects.get(), Connection.objects.get())
    ids["run_id"] = run.id
    if shown_in == "result":
        ids["result_id"] = results(run)[0].id
    seen = {name: visit(owner, "get", name, ids).getvalue() for name in RULES if RULES[name][0]}
    program = Program(owner)
    seen |= {n: program.call(n, ids).getvalue() for n, o in OPERATIONS.items() if o.method == "get"}
    seen["backup"] = gzip.decompress(b"".join(chunks(lambda *_: None)))
    seen["log"] = caplog.text.encode()
    assert {shown_in, "connection", "backup"} <= {n for n in seen if b"Echoed [key]" in seen[n]}
    assert [name for name, content in seen.items() if KEY.encode() in content] == []


def test_every_api_operation_has_a_rule():
    assert sorted(OPERATIONS) == sorted(API_RULES)


def test_c24_only_a_token_with_the_role_gets_through_the_api(workspace, provider, owner):
    ids = scene(workspace, provider)
    programs = {role: Program(member(workspace, role, role.label)) for role in Role}
    reader, signed_in = Program(owner, read_only=True), Program(None)
    signed_in.client.force_login(owner)
    # The same owner, with a token of their other workspace.
    elsewhere = Program(create_workspace("Other", owner).memberships.get())
    theirs = scene(Workspace.objects.create(slug="third"), provider)
    with nothing_changes():
        for name, least in API_RULES.items():
            operation, sent = OPERATIONS[name], example(name, ids)
            refusals = [(signed_in, ids, 401)]
            refusals += [(programs[role], ids, 403) for role in Role if role < least]
            refusals += [(reader, ids, 200 if operation.method == "get" else 403)]
            refusals += [(elsewhere, ids, 404)] * bool(operation.ids)
            refusals += [(programs[Role.OWNER], ids | {i: theirs[i]}, 404) for i in operation.ids]
            for program, named, status in refusals:
                assert program.call(name, named, sent).status_code == status, (name, status)
    for name in ("list_benchmarks", "list_connections"):
        assert elsewhere.call(name).json()["items"] == []
    for name, least in API_RULES.items():
        if name == "approve_question":
            programs[Role.OWNER].ok("set_status", ids, {"status": "in_review"})
        programs[least].ok(name, ids, example(name, ids))


def test_a_restricted_benchmark_is_absent_from_the_api_for_all_but_its_named_members(
    workspace, provider
):
    ids = scene(workspace, provider)
    named, unnamed = (member(workspace, Role.CURATOR, name) for name in ("named", "unnamed"))
    set_audience(Benchmark.objects.get(), named.places, None)
    insider, outsider = Program(named), Program(unnamed)
    with nothing_changes():
        for name, operation in OPERATIONS.items():
            if operation.ids:
                assert outsider.call(name, ids, example(name, ids)).status_code == 404, name
            if operation.method == "get":
                assert insider.call(name, ids).status_code == 200, name
                assert str(ids["benchmark_id"]) not in outsider.call(name, ids).text
