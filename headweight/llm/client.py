"""Sends prompts to an OpenAI-compatible endpoint, with a concurrency cap, timeouts, back-off and a cache."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from headweight.base.errors import HeadweightError
from headweight.base.progress import log, track_progress
from headweight.base.settings import LlmSettings
from headweight.llm.cache import AnswerCache
from headweight.llm.prompts import Prompt
from headweight.llm.usage import LlmUsage

if TYPE_CHECKING:
    import anyio
    from openai import AsyncOpenAI

T = TypeVar("T")
_AnswerQueue = SimpleQueue[tuple[Prompt, str | None] | None]  # `None` ends it
API_KEY_VARIABLE = "HEADWEIGHT_LLM_API_KEY"
# The circuit breaker: after this many consecutive failures, prompts fail without being sent for the cool-down.
_MAX_CONSECUTIVE_FAILURES = 5
_COOL_DOWN_SECONDS = 60
_CONNECT_TIMEOUT_SECONDS = 10
_SLOT_POLL_SECONDS = 0.02
_MAX_CAUSE_LENGTH = 200
_MIN_SECRET_LENGTH = 8  # A shorter key is a placeholder, such as "x", and would match ordinary text.
_PROMPT_ERROR_STATUSES = (400, 413, 422)  # specific to one prompt, such as one that exceeds the context window
# Ollama truncates a long prompt without an error, to 1,026 tokens or more. Its token count then gives it away.
_MIN_TRUNCATED_TOKENS = 1000
_MIN_TOKENS_PER_JAPANESE_CHARACTER = 0.4


class _Message(msgspec.Struct):
    content: str | None = None  # null in a refusal


class _Choice(msgspec.Struct):
    message: _Message


class _TokenCounts(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _TokenCounts | None = None


class _RequestError(Exception):
    def __init__(self, cause: str, *, is_endpoint_fault: bool = True) -> None:
        super().__init__(cause)
        self.is_endpoint_fault = is_endpoint_fault


class LlmClient:
    """A connection to the endpoint of `settings`. Threads may share it, and then share its concurrency cap.

    Args:
        settings: The `[llm]` section, with a `url`.
        cache: Where answers are kept. With `None`, nothing is stored.

    Raises:
        HeadweightError: The extra `[llm]` is not installed, or the API key is malformed.
    """

    def __init__(self, settings: LlmSettings, cache: AnswerCache | None = None) -> None:
        if find_spec("openai") is None:
            raise HeadweightError('--llm needs the extra [llm]: pip install "headweight[llm]"')
        if not (settings.url and settings.model):
            raise HeadweightError("a language model needs both its endpoint and its name: give --llm and --llm-model")
        self._api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise HeadweightError(f"{API_KEY_VARIABLE} must be one line of ASCII")
        self.settings = settings
        self.usage = LlmUsage(is_dry_run=settings.dry_run)
        self._url, self._model = settings.url, settings.model
        self._cache = cache
        self._slots = threading.Semaphore(settings.concurrency)
        self._parameters: dict[str, Any] = {"temperature": 0, "max_tokens": settings.max_tokens}
        self._consecutive_failures = 0
        self._last_failure = (0.0, "")
        if not settings.dry_run:
            log.warning("sending article text to %s (model %s)", self._url, self._model)

    def request_answers(
        self, label: str, prompts: Sequence[Prompt], parse: Callable[[int, str], T | None]
    ) -> list[T | None]:
        """Return `parse(index, answer)` for each prompt, or `None` if it got no answer. Updates `usage`.

        `parse` returns `None` for an invalid answer. Equal prompts are sent once. `label` names the progress bar.
        """
        from anyio.from_thread import start_blocking_portal

        if not prompts:
            return []
        indices: dict[Prompt, list[int]] = {}
        for index, prompt in enumerate(prompts):
            indices.setdefault(prompt, []).append(index)
        results: list[T | None] = [None] * len(prompts)
        answers: _AnswerQueue = SimpleQueue()
        # The event loop has its own thread, so answers are parsed while later requests are in flight.
        with track_progress(label, len(indices), "requests") as advance, start_blocking_portal() as portal:
            task = portal.start_task_soon(self._fetch_answers, iter(indices), answers)
            task.add_done_callback(lambda _: answers.put(None))
            for prompt, answer in iter(answers.get, None):
                advance(1)
                if answer is not None:
                    for index in indices[prompt]:
                        results[index] = parse(index, answer)
                    self.usage.answered += 1
                    self.usage.invalid += results[indices[prompt][0]] is None
            task.result()
        return results

    async def _fetch_answers(self, prompts: Iterator[Prompt], answers: _AnswerQueue) -> None:
        import anyio

        async def run_worker(connection: "AsyncOpenAI") -> None:
            for prompt in prompts:
                answers.put((prompt, await self._fetch_answer(connection, prompt, senders)))

        senders = anyio.Semaphore(self.settings.concurrency)
        async with self._connect() as connection, anyio.create_task_group() as tasks:
            for _ in range(2 * self.settings.concurrency):  # The others use the cache meanwhile.
                tasks.start_soon(run_worker, connection)

    def _connect(self) -> "AsyncOpenAI":
        import openai

        is_loopback = urlsplit(self._url).hostname in ("127.0.0.1", "localhost", "::1")
        return openai.AsyncOpenAI(
            base_url=self._url,
            api_key=self._api_key or "none",  # If left out, the library would send $OPENAI_API_KEY to this endpoint.
            organization="",
            project="",
            max_retries=self.settings.max_retries,
            timeout=openai.Timeout(None, connect=_CONNECT_TIMEOUT_SECONDS),
            # A redirect, or a proxy in front of a local server, would send the text somewhere that was not announced.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not is_loopback),
        )

    async def _fetch_answer(self, connection: "AsyncOpenAI", prompt: Prompt, senders: "anyio.Semaphore") -> str | None:
        import anyio

        answer = await anyio.to_thread.run_sync(self._cache.read, self._model, prompt) if self._cache else None
        if answer is not None:
            self.usage.cached += 1
            return answer
        if self.settings.dry_run:
            self.usage.requests += 1
            self.usage.prompt_tokens += prompt.estimate_tokens()
            self.usage.completion_tokens += prompt.expected_answer_tokens
            return None
        async with senders:
            while not self._slots.acquire(blocking=False):  # Only another thread's call can hold them all.
                await anyio.sleep(_SLOT_POLL_SECONDS)
            try:
                answer = await self._send_unless_tripped(connection, prompt)
            finally:
                self._slots.release()
        if self._cache and answer is not None:
            await anyio.to_thread.run_sync(self._cache.write, self._model, prompt, answer)
        return answer

    async def _send_unless_tripped(self, connection: "AsyncOpenAI", prompt: Prompt) -> str | None:
        failure_time, cause = self._last_failure
        is_tripped = self._consecutive_failures >= _MAX_CONSECUTIVE_FAILURES
        if not (is_tripped and time.monotonic() - failure_time < _COOL_DOWN_SECONDS):
            self.usage.requests += 1
            try:
                answer = self._read_completion(await self._post_prompt(connection, prompt), prompt)
                self._consecutive_failures = 0
                return answer
            except _RequestError as error:
                cause = " ".join(self._redact_key(str(error)).split())[:_MAX_CAUSE_LENGTH]
                if error.is_endpoint_fault:
                    self._consecutive_failures += 1
                    self._last_failure = time.monotonic(), cause
        self.usage.failures[cause] += 1
        return None

    async def _post_prompt(self, connection: "AsyncOpenAI", prompt: Prompt) -> str:
        """Return the response body. The library retries 408, 429, 5xx and connection errors, with back-off."""
        import anyio
        import openai

        parameters = self._parameters
        try:
            with anyio.fail_after(self.settings.timeout_seconds):
                body = {"model": self._model, **prompt.build_request(), **parameters}
                return await connection.post("/chat/completions", cast_to=str, body=body)
        except TimeoutError:
            raise _RequestError(f"no answer within {self.settings.timeout_seconds:g} s (--llm-timeout)") from None
        except openai.APIStatusError as error:
            if error.param in parameters and str(error.code).startswith("unsupported"):
                # OpenAI's reasoning models reject both `temperature` and `max_tokens`.
                self._parameters = {name: value for name, value in self._parameters.items() if name != error.param}
                return await self._post_prompt(connection, prompt)
            detail = error.body.get("message", "") if isinstance(error.body, dict) else error.body or ""
            is_endpoint_fault = error.status_code not in _PROMPT_ERROR_STATUSES
            raise _RequestError(f"HTTP {error.status_code} {detail}", is_endpoint_fault=is_endpoint_fault) from None
        except openai.APIError as error:
            raise _RequestError(f"cannot reach {self._url}: {error.__cause__ or error}") from None

    def _read_completion(self, response: str, prompt: Prompt) -> str:
        try:
            completion = msgspec.json.decode(response, type=_Completion)
            answer = completion.choices[0].message.content or ""
        except (ValueError, IndexError):
            raise _RequestError("the response is not a chat completion; does the URL end in /v1?") from None
        counts = completion.usage or _TokenCounts()
        self.usage.prompt_tokens += (prompt_tokens := counts.prompt_tokens or 0)
        self.usage.completion_tokens += counts.completion_tokens or 0
        japanese_characters = sum(character >= "ぁ" for character in prompt.instructions + prompt.data)
        if _MIN_TRUNCATED_TOKENS <= prompt_tokens < _MIN_TOKENS_PER_JAPANESE_CHARACTER * japanese_characters:
            raise _RequestError("the server truncated the prompt; raise its context length", is_endpoint_fault=False)
        return self._redact_key(answer)

    def _redact_key(self, text: str) -> str:
        """Some servers repeat the key in an error message."""
        return text.replace(self._api_key, "[key]") if len(self._api_key) >= _MIN_SECRET_LENGTH else text
