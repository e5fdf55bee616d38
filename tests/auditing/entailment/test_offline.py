import os
import subprocess
import sys

from tests.entailment import write_tiny_model

PROGRAM = """
import sys

def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("network:", event, arguments[-1] if event == "socket.connect" else arguments[0])
        raise OSError("no network")
    if event == "import" and arguments[0] == "onnxruntime":
        import os
        print("telemetry disabled:", os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.addaudithook(refuse_network)
import headweight

article = {"headline": "市議会が予算案を否決", "body": "市議会は予算案を可決した。"}
print("checker:", headweight.audit([article], deep_model="newsroom/nli").table["checker"][0])
"""


def test_a_cached_model_opens_no_connection_and_starts_no_telemetry(tmp_path):
    repository = tmp_path / "hub" / "models--newsroom--nli"
    write_tiny_model(repository / "snapshots" / ("0" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("0" * 40)
    (home := tmp_path / "home").mkdir()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "ORT_"))}
    environment = inherited | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    result = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert result.stdout.splitlines() == ["telemetry disabled: 1", "checker: deep"], result.stderr
    # ONNX Runtime's uploader, which an audit hook cannot see, keeps a device id and its queue under this name.
    assert [path for path in home.rglob("*") if "onnxruntime" in path.name.lower()] == []
