import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from asdcli._util import download


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a project of its own, and no address from which anything could be fetched."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path / "nilearn"))
    monkeypatch.delenv("NILEARN_SHARED_DATA", raising=False)
    monkeypatch.setattr(download, "URL", "offline:")
    return Path("data/cohort")


@pytest.fixture
def server(monkeypatch):
    """Serves `files` on loopback. A name in `cuts` breaks off that many times."""
    state = SimpleNamespace(files={}, cuts={}, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            state.requests.append((name, start))
            if name not in state.files:
                return self.send_error(404)
            body = state.files[name][start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(body))
            self.send_header("Content-Range", f"bytes {start}-{start + len(body) - 1}/*")
            self.end_headers()
            if state.cuts.get(name):
                state.cuts[name] -= 1
                body = body[: len(body) // 2]
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{http.server_port}")
        state.stop = lambda: (http.shutdown(), http.server_close())
        yield state
        http.shutdown()
