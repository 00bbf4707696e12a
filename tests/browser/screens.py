"""Every page. Routes come from the URL patterns, and other views of a page from its links."""

import html
import io
import re
from urllib.parse import parse_qs, urljoin, urlsplit

from django.urls import Resolver404, resolve, reverse

from studio.actions import approvals, errands, members, uploads
from studio.actions.many_questions import Many
from studio.actions.merging import merge
from studio.formats.rows import TableOptions
from studio.models import Role, User, Workspace
from tests.builders import change, connect, member, results
from tests.marked import plant
from tests.pages.test_access import ROUTES, ids_in, scene
from verification.actions import comments, links
from verification.review import recording, turns
from verification.review.queues import start_queue


def every_page(workspace, provider, owner, client, mark, follow=True):
    """Their HTML by address, with `mark`'s text wherever a person or a model supplies one."""
    plain = scene(workspace, provider)
    ids, urls = marked_scene(workspace, provider, owner, mark)
    for name, parameters in ROUTES.items():
        values = plain | ids if set(ids_in(name)) <= ids.keys() else plain
        if set(parameters) <= values.keys():
            urls.append(reverse(name, kwargs={p: values[p] for p in parameters}))
    return pages(client, urls, follow)


def marked_scene(workspace, provider, owner, mark):
    """Ids for routes, and addresses that need a secret."""
    Workspace.objects.update(name=mark("workspace"))
    bea = member(workspace, Role.REVIEWER, "bea")
    User.objects.update(name=mark("person"))
    bea.refresh_from_db()
    connection = connect(workspace, provider, name=mark("connection"))
    release, run = plant(workspace, provider, connection, owner, mark)
    benchmark, result = run.benchmark, results(run)[0]
    approvals.require_approval(benchmark, True, owner)
    question = change(benchmark, result.trial.question.key, reference=mark("edit"))
    Many(benchmark, [question.id], bea).assign(owner.id)
    for subject in (question, result):
        comments.reply(comments.start_thread(subject, "Look.", owner), mark("comment"), bea)
    queue = start_queue(run, "audit", 4, owner)
    recording.answer(turn := turns.next_turn(queue, owner), owner, False)
    cell = mark("cell").replace('"', '""')
    table = f'question,answer,"{cell}"\n"{cell}","{cell}","{cell}"\n'.encode()
    merge(benchmark, io.BytesIO(table), name := f"{mark('file')}.csv", TableOptions(), owner)
    made = [links.create_link(s, owner, "answers", 1, mark("link")) for s in (run, release)]
    errand = errands.submit(print, mark("errand"), benchmark, owner, "/")
    ids = {
        "benchmark": benchmark,
        "question": question,
        "release": release,
        "run": run,
        "result": result,
        "queue": queue,
        "turn": turn,
        "connection": connection,
        "errand": errand,
        "upload": uploads.keep(workspace, None, io.BytesIO(table), name, owner),
    }
    invitation = members.invite(workspace, "guest@example.com", Role.VIEWER, owner)
    return {f"{name}_id": row.pk for name, row in ids.items()} | {"slug": workspace.slug}, [
        *(reverse("shared", args=[token]) for _, token in made),
        *(found.get_absolute_url() for found in (results(run)[-1], run.benchmark.workspace)),
        reverse("join", args=[invitation]),
        reverse("compare-releases", args=[benchmark.id]) + f"?from={release.id}",
        reverse("run-report", args=[run.id]) + "?level=answers",
        reverse("benchmark", args=[benchmark.id]) + f"?q={mark('search')}&tag={mark('search')}",
    ]


def pages(client, urls, follow):
    """Those that are pages, and with `follow` one of each other view that they link to."""
    found, seen = {}, {kind_of(url) for url in urls}
    for url in urls:
        response = client.get(url)
        is_page = not response.streaming and response["Content-Type"].startswith("text/html")
        assert response.status_code != 500, url
        if response.status_code == 200 and is_page:
            assert "unsafe" not in response["Content-Security-Policy"]
            found[url] = response.text
            hrefs = re.findall(r'<a [^>]*?href="([/?][^"#]*)', response.text) if follow else ()
            for href in hrefs:
                if (kind := kind_of(link := urljoin(url, html.unescape(href)))) not in seen:
                    seen.add(kind)
                    urls.append(link)
    return found


def kind_of(url):
    parts = urlsplit(url)
    try:
        return resolve(parts.path).url_name, *sorted(parse_qs(parts.query).keys() - {"pairing"})
    except Resolver404:
        return None
