"""Helpers that several test files share."""

import io
import os
import signal
import subprocess
import sys
import threading
import time
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

import czbench
from czbench import Dataset, Example
from czbench.data.corpus import collect
from czbench.store.folder import ResultFolder

ROOT = Path(__file__).parent.parent
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MBERT = "google-bert/bert-base-multilingual-cased"
XLMR = "FacebookAI/xlm-roberta-base"


class _Rows(Dataset):
    name = "rows"
    folds = 4

    def read(self):
        return ()


class _MultiLabelRows(_Rows):
    tasks = ("multi-label",)


def corpus_of(rows, multi_label=False):
    examples = [Example(*row) if isinstance(row, tuple) else row for row in rows]
    return collect(_MultiLabelRows() if multi_label else _Rows(), examples)


def stored(folder="results"):
    return ResultFolder(folder).everything()


def snapshot(folder="results"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def facebook_files(count=60):
    """A small corpus in the Facebook layout."""
    words = {"p": "skvělá práce", "0": "kdy otevíráte", "n": "příšerná služba"}
    codes = ["p0n"[number % 3] for number in range(count)]
    posts = [f"{words[code]} číslo {number}" for number, code in enumerate(codes)]
    return {
        "gold-posts.txt": "\r\n".join([*posts, "dobré i špatné", ""]),
        "gold-labels.txt": "\r\n".join([*codes, "b", ""]),
    }


def write_files(folder, files, encoding="utf-8"):
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
    return Path(folder)


def zipped(files, top="facebook/"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(top + name, content)
    return buffer.getvalue()


class Server:
    """Serves `body` on loopback, and hangs up after `cut` bytes if that is set."""

    def __init__(self, handler=None):
        self.body, self.status, self.cut, self.requests = b"", 200, None, 0
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                outer.requests += 1
                self.send_response(outer.status)
                self.send_header("Content-Length", str(len(outer.body)))
                self.end_headers()
                self.wfile.write(outer.body[: outer.cut])

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler or Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/corpus.zip"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


NASTY = ["<script>", "=1+1", "a|b_c%", "</script><img src=x>", "$x^2$ \\b{} #&~", "[1] *a* --"]


def nasty_results():
    """Rows whose class names and model options would be markup if they were not escaped."""
    Path("nasty.py").write_text(f"""
from czbench import *
class Nasty(Dataset):
    name = "nasty"
    folds = 2
    def read(self):
        return (Example(f"{{'abcdef'[n % 6] * 4}} {{n}}", {NASTY!r}[n % 6]) for n in range(60))
class Guess(Model):
    name = "guess"
    word: str
    def fit(self, train, dev, context):
        context.curve += [{{"epoch": n, "loss": 1 / n, self.word: n}} for n in (1, 2, 3)]
        fewer = train.take(train.ids.argsort()[len(self.word) * 2 :])
        return make_model("svm").fit(fewer, dev, context)
register_datasets = hookimpl(lambda: [Nasty])
register_models = hookimpl(lambda: [Guess])
""")
    request = {"datasets": "nasty", "plugins": "nasty.py"}
    czbench.run(**request, models=[f"guess:word={word}" for word in NASTY[:3]])
    czbench.run(**request, models="svm", perturbations="subsample:fraction=0.2,1")
    return czbench.load_results()


def outcomes(folder="results"):
    """All of a folder's runs but their times. It fails on a run that stands twice."""
    runs = [run for _, run in ResultFolder(folder).scan()]
    found = {
        (run.identity.specs, run.fold, run.seed): (run.version, run.dev, run.test) for run in runs
    }
    assert len(found) == len(runs)
    return found


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


def started(*words, **settings):
    """The command in a process group of its own, as a shell would start it."""
    return subprocess.Popen(
        [sys.executable, "-m", "czbench", *map(str, words)],
        preexec_fn=lambda: [
            signal.signal(s, signal.SIG_DFL) for s in (signal.SIGINT, signal.SIGHUP)
        ],
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **settings,
    )


def alive(session):
    def belongs(process):
        with suppress(psutil.Error, OSError):
            return os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(belongs, psutil.process_iter()))


def held():
    """The worker and the process of each run of `PROBE` that waits."""
    return [tuple(map(int, file.name.split("-")[1:])) for file in Path().glob("holding-*")]


# Quick to import and to run. It notes where it ran, and can be told to wait or to die.
PROBE = """
import time
class Votes(Predictor):
    def __init__(self, seed):
        self.seed = seed
    def scores(self, documents):
        table = np.random.RandomState(self.seed).rand(50, 3)
        return table[[len(text) % 50 for text in documents.texts]]
class Probe(Model):
    name = "probe"
    pause: float = 0.0
    def fit(self, train, dev, context):
        names = "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS"
        gpu, threads = (os.environ.get(name, "") for name in names)
        context.note(gpu=gpu, threads=threads, parent=os.getppid(), start=time.time())
        if os.path.exists("die") and context.seed % 3 == 0:
            os.kill(os.getpid(), 9)
        if os.path.exists("hold"):
            open(f"holding-{os.getppid()}-{os.getpid()}", "w").close()
        while os.path.exists("hold"):
            time.sleep(0.02)
        time.sleep(self.pause)
        context.note(end=time.time())
        return Votes(context.seed)
class Heavy(Probe):
    name = "heavy"
    multithreaded = True
"""
