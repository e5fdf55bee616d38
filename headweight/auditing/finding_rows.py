"""The schema of the table `findings`, which has a row for each finding of the audit."""

import pyarrow as pa

from headweight.auditing.audit import HEADLINES
from headweight.auditing.finding import OTHER_FINDINGS

# The columns of the article's row in `headlines` that each of its findings repeats.
AUDIT_COLUMNS = ("id", "headline", "risk", "flagged", "checker")
FINDING_ROWS = pa.schema([*map(HEADLINES.field, AUDIT_COLUMNS), *OTHER_FINDINGS.value_type])
