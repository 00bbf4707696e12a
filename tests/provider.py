"""A scripted provider on loopback, reached over HTTP through the real SDKs.

By default it adds: asked "What is 2 + 3?" it ends on "Final answer: 5.", and as a judge it fills
each field of the schema from that line. A test replaces `answer` or `judge` with a function from
the request to a text, a `Says` or a `Fails`.
"""

import asyncio
import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

KEY = "test-key-0042"


@dataclass
class Says:
    text: str | None
    ending: str = "complete"
    tokens: tuple = (100, 10, 0)  # in, out, and cached among those in
    headers: dict = field(default_factory=dict)


@dataclass
class Fails:
    status: int | None  # None drops the connection
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    api: str
    raw: bytes
    headers: dict
    at: float = field(default_factory=time.monotonic)

    def __post_init__(self):
        self.body = json.loads(self.raw)
        self.model = self.body["model"]
        self.text = self.body["messages"][-1]["content"]
        self.is_judge = "<response" in self.text
        as_openai = self.body.get("response_format", {}).get("json_schema")
        self.schema = (as_openai or self.body.get("output_config", {}).get("format", {})).get(
            "schema"
        )

    @property
    def output_limit(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")

    @property
    def response(self):
        return re.search(r"<(response[\w-]*)>\n(.*)\n</\1>", self.text, re.DOTALL)[2]


def add(asked):
    numbers = re.findall(r"(\d+) \+ (\d+)", asked.text)
    return f"Final answer: {sum(map(int, numbers[-1]))}." if numbers else "I only know sums."


def read_final_answer(asked):
    line = re.search(r"Final answer: (-?\d+)\.", asked.response)
    entry = {"quote": line[0], "value": int(line[1])} if line else {"quote": "", "value": None}
    return json.dumps(
        dict.fromkeys(asked.schema["properties"] if asked.schema else ["answer"], entry)
    )


def judgement(**values):
    """A judge's reply. Each value is a (quote, value) pair."""
    return json.dumps(
        {name: {"quote": quote, "value": value} for name, (quote, value) in values.items()}
    )


def grade(correct, answer=""):
    """A judge's reply for a field that compares with the reference."""
    return json.dumps({"response_answer": answer, "correct": correct, "reason": "I compared them."})


class Provider:
    def __init__(self):
        self.answer, self.judge = add, read_final_answer
        self.application, self.posted = None, []
        self.latency = 0.0
        # Past `capacity` calls in flight it answers 429. Past `slots` it makes them wait.
        self.capacity, self.slots = 10**6, None
        self.requests, self.other_requests = [], []
        self.in_flight = self.peak = self.refused = 0
        self._released = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self, port=0):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port, backlog=2048).start()
        self.root = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.root}/v1"

    def stop_listening(self):
        """Refuses connections until `listen_again`, as a server does while it restarts."""
        self._run(self._runner.cleanup())

    def listen_again(self):
        self._run(self._start(int(self.root.rpartition(":")[2])))

    def release(self):
        """Ends the wait of every call in flight."""
        waiting, self._released = self._released, asyncio.Event()
        self._loop.call_soon_threadsafe(waiting.set)

    def close(self):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def answers(self):
        return [asked for asked in self.requests if not asked.is_judge]

    @property
    def judgements(self):
        return [asked for asked in self.requests if asked.is_judge]

    async def _handle(self, request):
        if request.path == "/ask/":
            return await self._application(request)
        if not request.path.endswith(("/chat/completions", "/messages")):
            return await self._other(request)
        api = "anthropic" if request.path.endswith("/messages") else "openai"
        asked = Asked(api, await request.read(), {k.lower(): v for k, v in request.headers.items()})
        if self.in_flight >= self.capacity:
            self.refused += 1
            return web.json_response({"error": {"message": "Slow down."}}, status=429)
        self.requests.append(asked)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            async with self.slots or asyncio.Semaphore():
                with contextlib.suppress(TimeoutError):
                    seconds = self.latency(asked) if callable(self.latency) else self.latency
                    await asyncio.wait_for(self._released.wait(), seconds)
        finally:
            self.in_flight -= 1
        script = self.judge if asked.is_judge else self.answer
        return _reply(request, api, script(asked) if callable(script) else script)

    async def _application(self, request):
        """A team's own. `application` takes the posted JSON, and gives a reply or a `Fails`."""
        self.posted.append((await request.json(), request.headers))
        reply = self.application(self.posted[-1][0])
        return _reply(request, "", reply if isinstance(reply, Fails) else Fails(200, reply))

    async def _other(self, request):
        self.other_requests.append(request.path)
        if request.path.endswith("/models"):
            return web.json_response({"data": [{"id": "answerer"}, {"id": "judge"}]})
        # Texts are alike as far as they share letters.
        texts = [text.lower() for text in (await request.json())["input"]]
        vectors = [
            [text.count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"] for text in texts
        ]
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return web.json_response({"data": data, "usage": {"prompt_tokens": 5}})


def _reply(request, api, outcome):
    if isinstance(outcome, Fails):
        if outcome.status is None:
            request.transport.close()
        body = outcome.body if isinstance(outcome.body, str) else json.dumps(outcome.body or {})
        return web.Response(
            text=body,
            status=outcome.status or 500,
            headers=outcome.headers,
            content_type="application/json",
        )
    says = outcome if isinstance(outcome, Says) else Says(outcome)
    tokens_in, tokens_out, cached = says.tokens
    if api == "anthropic":
        stop = {"complete": "end_turn", "cut_off": "max_tokens", "blocked": "refusal"}[says.ending]
        blocks = [{"type": "thinking", "thinking": "Hm."}]
        blocks += [{"type": "text", "text": says.text}] if says.text else []
        usage = {
            "input_tokens": tokens_in - cached,
            "output_tokens": tokens_out,
            "cache_read_input_tokens": cached,
        }
        return web.json_response(
            {"content": blocks, "stop_reason": stop, "usage": usage}, headers=says.headers
        )
    finish = {"complete": "stop", "cut_off": "length", "blocked": "content_filter"}[says.ending]
    usage = {
        "prompt_tokens": tokens_in,
        "completion_tokens": tokens_out,
        "prompt_tokens_details": {"cached_tokens": cached},
    }
    choice = {"message": {"role": "assistant", "content": says.text}, "finish_reason": finish}
    return web.json_response({"choices": [choice], "usage": usage}, headers=says.headers)
