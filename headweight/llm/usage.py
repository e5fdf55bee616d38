"""The counts of one command's requests to the language model."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class LlmUsage:
    """Counts of requests, tokens and outcomes. In a dry run, `requests` and the tokens are estimates."""

    is_dry_run: bool = False
    requests: int = 0  # sent to the endpoint, not counting retries
    cached: int = 0  # answered from the cache
    prompt_tokens: int = 0
    completion_tokens: int = 0
    invalid: int = 0  # answers that were refused, truncated or rejected by validation
    failures: Counter[str] = field(default_factory=Counter)  # prompts that got no answer, by cause
    answered: int = 0

    @property
    def failed(self) -> int:
        return self.failures.total()

    @property
    def is_incomplete(self) -> bool:
        """Whether a prompt got no answer, or no answer was valid."""
        return self.failed > 0 or 0 < self.answered == self.invalid

    def __str__(self) -> str:
        requests = f"{self.requests:,} requests ({self.cached:,} more from the cache)"
        tokens = f"{self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"
        if self.is_dry_run:
            return f"language model, dry run: {requests}, about {tokens}; nothing was sent or written"
        causes = "".join(f"; {count:,} x {cause}" for cause, count in self.failures.most_common(3))
        return f"language model: {requests}, {tokens}, {self.invalid:,} invalid, {self.failed:,} unanswered{causes}"
