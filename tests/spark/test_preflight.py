from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from headweight.base.errors import HeadweightError
from headweight.spark import preflight


def test_a_directory_that_an_executor_may_not_enter_gets_advice(tmp_path, monkeypatch):
    def probe_as_another_user(spark, ask):
        with patch.object(Path, "stat", side_effect=PermissionError(13, "Permission denied")):  # Even for root.
            return ask()

    monkeypatch.setattr(preflight, "_probe_executors", probe_as_another_user)
    with pytest.raises(HeadweightError, match="may not enter that directory: give a URI"):
        preflight.check_shared_directory(SimpleNamespace(conf={}), f"file://{tmp_path}/scratch")
