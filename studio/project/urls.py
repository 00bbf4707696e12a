from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import include, path, re_path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

import studio.project.celery  # noqa: F401 - views ring for workers through this app
from studio.project.health import health
from studio.views import (
    accounts,
    approvals,
    benchmarks,
    checkpoints,
    editor,
    errands,
    exports,
    grid,
    history,
    imports,
    members,
    releases,
    sso,
    tokens,
)
from verification.views import (
    activity,
    analysis,
    bench,
    checks,
    comments,
    connections,
    home,
    launch,
    links,
    queue,
    results,
    review,
    rubric,
    runs,
    shelving,
)
lazy from studio.project.api import answer


@login_not_required
@csrf_exempt
@never_cache
def _api(request: HttpRequest, operation: str) -> HttpResponseBase:
    return answer(request, operation)


_WORKSPACE = [
    path("", home.workspace, name="workspace"),
    path("example/", home.load_example, name="load-example"),
    path("benchmarks/new/", benchmarks.new, name="new-benchmark"),
    path("benchmarks/import/", imports.new_benchmark, name="import-benchmark"),
    path("settings/", members.change_workspace, name="change-workspace"),
    path("activity/", activity.of_workspace, name="activity"),
    path("notices/dismiss/", comments.dismiss, name="dismiss-notice"),
    path("members/", members.overview, name="members"),
    path("members/leave/", members.leave, name="leave"),
    path("members/<int:member_id>/role/", members.change_role, name="change-role"),
    path("members/<int:member_id>/remove/", members.remove, name="remove-member"),
    path("invitations/", members.invite, name="invite"),
    path("invitations/<int:invitation_id>/withdraw/", members.withdraw, name="withdraw-invitation"),
    path("models/", connections.overview, name="connections"),
    path("models/new/<slug:preset>/", connections.new, name="new-connection"),
    path("models/environment/<slug:api>/", connections.grant, name="grant-environment"),
]
_BENCHMARK = [
    path("", grid.questions, name="benchmark"),
    path("questions/change/", grid.change_many, name="change-questions"),
    path("questions/template/", grid.apply_template, name="apply-template"),
    path("questions/outcomes/", results.latest_outcomes, name="latest-outcomes"),
    path("questions/<int:question_id>/row/", grid.row, name="question-row"),
    path("questions/<int:question_id>/history/", history.question_history, name="question-history"),
    path("archive/", shelving.archive_benchmark, name="archive-benchmark"),
    path("purge/", shelving.purge_benchmark, name="purge-benchmark"),
    path("settings/", benchmarks.settings, name="benchmark-settings"),
    path("access/", members.audience, name="audience"),
    path("import/", imports.into_benchmark, name="import-questions"),
    path("checkpoint/", checkpoints.export, name="export-checkpoint"),
    path("questions/<int:question_id>/source/", checkpoints.source, name="template-source"),
    path("export.<slug:extension>", exports.questions, name="export-benchmark"),
    path("questions/new/", editor.new, name="new-question"),
    path("questions/<int:question_id>/", editor.edit, name="question"),
    path("questions/<int:question_id>/delete/", editor.delete, name="delete-question"),
    path("questions/<int:question_id>/restore/", editor.restore, name="restore-question"),
    path("questions/new/bench/", bench.new, name="new-bench"),
    path("questions/<int:question_id>/bench/", bench.saved, name="bench"),
    path("rubric/", rubric.edit, name="rubric"),
    path("rubric/bench/", rubric.bench, name="rubric-bench"),
    path("checks/", checks.checks, name="checks"),
    path("questions/draft/", checks.draft_questions, name="draft-questions"),
    path("questions/approve/", approvals.approve_many, name="approve-questions"),
    path("questions/<int:question_id>/status/", approvals.advance, name="advance-question"),
    path("questions/<int:question_id>/comments/", comments.on_question, name="question-comments"),
    path("approval/", approvals.require, name="require-approval"),
    path("activity/", activity.of_benchmark, name="benchmark-activity"),
    path("releases/", releases.overview, name="releases"),
    path("releases/compare/", releases.compare, name="compare-releases"),
    path("releases/<uuid:release_id>/", releases.release, name="release"),
    path("releases/<uuid:release_id>/restore/", releases.restore, name="restore-release"),
    path(
        "releases/<uuid:release_id>/export.<slug:extension>", releases.export, name="export-release"
    ),
    path("copy/", releases.copy, name="copy-benchmark"),
    path("links/", links.overview, name="links"),
    path("links/<int:link_id>/revoke/", links.revoke, name="revoke-link"),
    path("runs/", runs.history, name="runs"),
    path("runs/new/", launch.launch, name="launch"),
    path("runs/forecast/", launch.forecast, name="forecast"),
]
_RUN = [
    path("", runs.dashboard, name="run"),
    path("archive/", shelving.archive_run, name="archive-run"),
    path("purge/", shelving.purge_run, name="purge-run"),
    path("pause/", runs.pause, name="pause-run"),
    path("resume/", runs.resume, name="resume-run"),
    path("cancel/", runs.cancel, name="cancel-run"),
    path("breakdown/", analysis.breakdown, name="run-breakdown"),
    path("questions/", analysis.questions, name="run-questions"),
    path("compare/", analysis.compare, name="compare"),
    path("results.<slug:extension>", results.export, name="export-results"),
    path("report/", results.report, name="run-report"),
    path("results/<int:result_id>/", results.result, name="result"),
    path("results/<int:result_id>/reviews/", review.of_result, name="reviews"),
    path("results/<int:result_id>/bench/", review.to_bench, name="response-to-bench"),
    path("results/<int:result_id>/pin/", review.pin, name="pin-response"),
    path("results/<int:result_id>/comments/", comments.on_result, name="result-comments"),
    path("review/", review.overview, name="review"),
    path("review/<int:queue_id>/", queue.take, name="queue"),
    path("review/<int:queue_id>/close/", review.close, name="close-queue"),
    path("review/<int:queue_id>/<int:turn_id>/", queue.turn, name="turn"),
]
_CONNECTION = [
    path("", connections.edit, name="connection"),
    path("list/", connections.list_models, name="list-models"),
    path("test/", connections.test, name="test-connection"),
    path("remove/", connections.remove, name="remove-connection"),
]
# Only the parts of allauth that are used, under the names that it looks for. None is a sign-up.
_ACCOUNTS = [
    path("setup/<str:token>/", accounts.setup, name="setup"),
    path("join/<str:token>/", accounts.join, name="join"),
    path("sign-in/", accounts.sign_in, name="account_login"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("sso/<slug:provider_id>/", sso.start, name="openid_connect_login"),
    path("sso/<slug:provider_id>/callback/", sso.finish, name="openid_connect_callback"),
    path("account/", accounts.account, name="account"),
    path("password/change/", accounts.change_password, name="account_change_password"),
    path("password/reset/", accounts.forgotten_password, name="account_reset_password"),
    path("password/reset/sent/", accounts.reset_requested, name="account_reset_password_done"),
    re_path(
        r"^password/reset/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>[\w-]+)/$",
        accounts.new_password,
        name="account_reset_password_from_key",
    ),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("health/", health, name="health"),
    *_ACCOUNTS,
    path("tokens/", tokens.overview, name="tokens"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke, name="revoke-token"),
    path("api/v1/docs", tokens.reference, name="api-reference"),
    re_path(r"^api/v1/(?P<operation>[\s\S]*)$", _api, name="api"),
    path("shared/<str:token>/", links.shared, name="shared"),
    path("workspaces/new/", members.new_workspace, name="new-workspace"),
    path("errands/<uuid:errand_id>/", errands.wait, name="errand"),
    path("imports/<uuid:upload_id>/", imports.review, name="review-import"),
    path("imports/<uuid:upload_id>/discard/", imports.discard, name="discard-import"),
    path("w/<slug:slug>/", include(_WORKSPACE)),
    path("benchmarks/<uuid:benchmark_id>/", include(_BENCHMARK)),
    path("runs/<uuid:run_id>/", include(_RUN)),
    path("connections/<uuid:connection_id>/", include(_CONNECTION)),
]
