"""llama.cpp's server with SmolLM2-135M-Instruct. Both are installed once, under .cache/."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support import ROOT
from tests.support.conda import conda_program

HERE = Path(__file__).parent
CACHE = ROOT / ".cache" / "smollm2"
KEY = "key-of-the-live-test"


def model_file():
    model = CACHE / "smollm2-135m-instruct.gguf"
    if not model.exists():
        python = CACHE / "venv" / "bin" / "python"
        packages = ["gguf", "huggingface_hub", "ml_dtypes", "safetensors"]
        subprocess.run([sys.executable, "-m", "venv", CACHE / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        subprocess.run([python, HERE / "smollm2_to_gguf.py", model], check=True)
    return model


@contextmanager
def llama_server(log_file):
    """Yields the base URL of a server on a free loopback port."""
    command = [conda_program("llama-server", "llama.cpp=*=cpu*"), "--model", model_file()]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command += ["--host", "127.0.0.1", "--port", str(port), "--api-key", KEY]
    # The model's own chat template has no tools.
    command += ["--jinja", "--chat-template-file", HERE / "smollm2-tools.jinja"]
    # Threads that wait for one another crawl on a busy machine.
    command += ["--ctx-size", "4096", "--parallel", "1", "--threads", "1"]
    with log_file.open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 180
        while not _is_ready(port):
            assert process.poll() is None, log_file.read_text()
            assert time.monotonic() < deadline, log_file.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def _is_ready(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health").is_success
    return False
