"""A whole installation, as users get it: real `studio` processes on a data folder of their own."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg

from tests.builders import wait_until
from tests.provider import KEY

POSTGRES = os.environ.get("TEST_DATABASE_URL")


class Folder:
    """Where commands run, with their files."""

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def rows(self, name):
        with open(self.folder / name, encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).out())


class Commands(Folder):
    """Run in this process, on the test's database, which spares each a second of start-up."""

    def __init__(self, folder, invoke):
        self.folder, self._invoke = folder, invoke

    def run(self, *arguments, status=0):
        result = self._invoke(*arguments, status=status)
        return SimpleNamespace(out=lambda: result.stdout, err=lambda: result.stderr)


class Installation(Folder):
    def __init__(self, folder, like=None):
        """Starts as a copy of the installation `like`, which spares it the migrations."""
        self.folder, self.home, self.processes = folder, folder / "home", []
        self.environment = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
        self.environment["STUDIO_HOME"] = str(self.home)
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        if POSTGRES:
            self.database = f"studio_{uuid4().hex}"
            template = like.database if like else "template1"
            self.administer(f"CREATE DATABASE {self.database} TEMPLATE {template}")
            self.url = urlsplit(POSTGRES)._replace(path=f"/{self.database}").geturl()
            self.environment["STUDIO_DATABASE_URL"] = self.url
        if like:
            shutil.copytree(like.home, self.home)

    def administer(self, statement):
        with psycopg.connect(POSTGRES, autocommit=True) as database:
            database.execute(statement)

    def use(self, provider):
        self.environment |= {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": KEY}
        self.environment |= {"ANTHROPIC_BASE_URL": provider.root, "ANTHROPIC_API_KEY": KEY}

    def start(self, *arguments, **options):
        """Its output goes to files, which never fill up as pipes do."""
        out, err = (self.folder / f"{len(self.processes)}.{end}" for end in ("out", "err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                [sys.executable, "-m", "studio", *map(str, arguments)],
                cwd=self.folder,
                env=self.environment,
                stdout=stdout,
                stderr=stderr,
                **options,
            )
        process.out, process.err = out.read_text, err.read_text
        self.processes.append(process)
        return process

    def run(self, *arguments, status=0):
        process = self.start(*arguments)
        assert process.wait(120) == status, process.err()
        return process

    def serve(self, *arguments):
        """The server's process, and the last link that it printed."""
        server = self.start("serve", "--port", 0, "--no-browser", *arguments)
        wait_until(lambda: "first account" in server.out() or server.poll() is not None)
        assert server.poll() is None, server.err()
        return server, re.findall(r"https?://\S+", server.out())[-1]

    def query(self, statement):
        opened = (
            psycopg.connect(self.url)
            if POSTGRES
            else sqlite3.connect(self.home / "studio.sqlite3", timeout=30)
        )
        with closing(opened) as database:
            return database.execute(statement).fetchall()

    def count(self, table):
        return self.query(f"SELECT COUNT(*) FROM verification_{table}")[0][0]

    def close(self):
        for process in self.processes:
            process.send_signal(signal.SIGTERM)
        for process in self.processes:
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
        if POSTGRES:
            self.administer(f"DROP DATABASE {self.database} WITH (FORCE)")
