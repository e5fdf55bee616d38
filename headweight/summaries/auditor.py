"""The audit's configuration, as summaries need it. Importing this module does not import the audit."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from headweight.auditing.verdicts import AuditModels
    from headweight.base.settings import HeadlineSettings


class Auditor(NamedTuple):
    """The models and settings of the audit that checks shortened lines."""

    models: AuditModels
    settings: HeadlineSettings
