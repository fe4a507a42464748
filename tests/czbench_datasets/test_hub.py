"""`datasets` and `huggingface_hub` themselves, against a Hub on loopback."""

import hashlib
import io
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlsplit

import datasets
import pytest

from support import Server

OLD, NEW = "a" * 40, "b" * 40
CARD = b"---\nlicense: cc-by-nc-4.0\n---\n"


def parquet(labels):
    features = {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["zle", "ok"])}
    columns = {"text": [f"{label} text {n}" for n, label in enumerate(labels)], "label": labels}
    rows = datasets.Dataset.from_dict(columns, datasets.Features(features))
    rows.to_parquet(file := io.BytesIO())
    return file.getvalue()


COMMITS = {
    OLD: {
        "README.md": CARD,
        "train.csv": b"text,label\n" + b"NA,01\nnull,1\n" * 5 + b"a,1\nb,1\nc,01\n",
    },
    NEW: {
        "README.md": CARD,
        "train.parquet": parquet([0, 1] * 20),
        "test.parquet": parquet([-1] * 3),
    },
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = unquote(urlsplit(self.path).path).strip("/").split("/")
        api = parts[0] == "api"
        repo, (action, revision, *name) = parts[1 + api : 3 + api], parts[3 + api :] or ["", "main"]
        commit = {"main": NEW, "v1": OLD}.get(revision, revision)
        files, body = COMMITS.get(commit, {}) if repo == ["firma", "recenze"] else {}, None
        listing = [
            {"type": "file", "path": n, "size": len(c), "oid": "0"} for n, c in files.items()
        ]
        if action == "resolve":
            body = files.get("/".join(name))
        elif action in ("tree", "paths-info") and not name:
            if action == "paths-info":
                asked = unquote(self.rfile.read(int(self.headers["Content-Length"])).decode())
                listing = [one for one in listing if one["path"] in asked]
            body = json.dumps(listing).encode()
        elif files and not name:
            about = {"id": "firma/recenze", "sha": commit, "cardData": {"license": "cc-by-nc-4.0"}}
            body = json.dumps(about).encode()
        self.send_response(404 if body is None else 200)
        self.send_header("X-Error-Code", "EntryNotFound" if files else "RepoNotFound")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body or b"")

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def czbench_with_hub(tmp_path):
    """The libraries read their address when they are imported, hence a process."""
    with Server(Hub) as server:
        variables = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": server.url.rpartition("/")[0],
            "HF_HOME": str(tmp_path / "hf"),
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }

        def call(*words, **more):
            command = [sys.executable, "-m", "czbench", *words]
            return subprocess.run(command, env=variables | more, capture_output=True, text=True)

        yield call


def test_a_dataset_is_pinned_and_then_needs_no_network(czbench_with_hub):
    done = czbench_with_hub("run", "-d", "hub:path=firma/recenze", "-m", "svm", "--json")
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(done.stdout)
    assert row["dataset"] == f"hub:path=firma/recenze:revision={NEW}"
    assert (list(row["per_class"]), row["skipped"]) == (["ok", "zle"], {"with no label": 3})
    assert czbench_with_hub("verify", HF_HUB_OFFLINE="1").returncode == 0
    again = "run", "-d", "hub:path=firma/recenze", "-m", "svm", "--offline"
    assert "0 trained, 10 reused" in czbench_with_hub(*again, HF_HUB_OFFLINE="1").stderr
    saved = czbench_with_hub("train", "-d", row["dataset"], "-m", "svm", "--save", "m")
    assert "NOT FOR COMMERCIAL USE, as it inherits: firma/recenze (cc-by-nc-4.0)" in saved.stdout
    other = czbench_with_hub(
        "data", "stats", f"hub:path=firma/recenze:revision={OLD}", HF_HUB_OFFLINE="1"
    )
    assert (other.returncode, "could not be fetched" in other.stderr) == (2, True)


def test_a_csv_on_the_hub_keeps_its_values_as_written(czbench_with_hub):
    done = czbench_with_hub("data", "stats", "hub:path=firma/recenze:revision=v1", "--json")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["classes"], found["blank"]) == ({"01": 6, "1": 7}, 0)


def test_a_wrong_name_is_bad_input(czbench_with_hub):
    done = czbench_with_hub("data", "stats", "hub:path=firma/nic")
    assert (done.returncode, "'firma/nic' could not be fetched" in done.stderr) == (2, True)
