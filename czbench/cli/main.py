"""Assembling the commands, and turning errors into messages and exit codes."""

import argparse
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import metadata
from typing import Annotated

import typer

from czbench.cli import browse, contributing, models, reporting, running
from czbench.data.downloads import OFFLINE
from czbench.errors import InputError, NoResultsError, summary
from czbench.plugins.registry import Registry

log = logging.getLogger("czbench")


class _Stderr(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:  # each grid of a study may give the same one
            if (message := record.getMessage()) in self._warned:
                return
            self._warned.add(message)
        prefix = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        # Looked up each time, because the progress display stands in for stderr.
        print(prefix + self.format(record), file=sys.stderr)


def _version(asked: bool) -> None:
    if asked:
        print(f"czbench {metadata.version('czbench')}")
        raise typer.Exit


def _root(
    plugin: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE.py", help="Load plugins from a file. Works with any command."),
    ] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks.")] = False,
    offline: Annotated[bool, typer.Option("--offline", help="Download nothing.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Benchmark models on Czech text classification. `czbench list` shows what there is."""


def _app(registry: Registry) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    own: dict[str, Callable[..., None]] = {
        "run": running.run,
        "report": reporting.report,
        "compare": reporting.compare,
        "errors": reporting.errors,
        "verify": reporting.verify,
        "check": reporting.check,
        "train": models.train,
        "predict": models.predict,
        "list": browse.list_plugins,
        "describe": browse.describe,
        "new": contributing.new,
        "test-plugin": contributing.check_plugin,
    }
    for name, command in own.items():
        app.command(name)(command)
    app.add_typer(browse.data, name="data")
    for entry in registry.of_kind("command"):
        try:
            if entry.name in (*own, "data"):
                raise InputError("czbench has a command of that name")
            (alone := typer.Typer()).command()(registry.get("command", entry.name).target)
            typer.main.get_command(alone)
        except Exception as error:
            name = f"'{entry.name}' of {entry.package}"
            log.warning("The command %s was left out (%s).", name, summary(error))
        else:
            app.command(entry.name)(entry.target)
    return app


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """A batch system's SIGTERM and a lost terminal's SIGHUP leave time to cancel jobs."""
    main = threading.current_thread() is threading.main_thread()
    signs = [one for one in signal.Signals if main and one.name in ("SIGTERM", "SIGHUP")]
    signs = [one for one in signs if signal.getsignal(one) == signal.SIG_DFL]  # nohup stays
    for sign in signs:
        signal.signal(sign, signal.default_int_handler)
    try:
        yield
    finally:
        for sign in signs:
            signal.signal(sign, signal.SIG_DFL)


@contextmanager
def _offline() -> Iterator[None]:
    before = os.environ.get(OFFLINE, "")
    os.environ[OFFLINE] = "1"  # workers inherit it
    try:
        yield
    finally:
        os.environ[OFFLINE] = before


def main(arguments: Sequence[str] | None = None) -> int:
    # Plugins can add commands, so these options are read first, wherever they stand.
    early = argparse.ArgumentParser(prog="czbench", add_help=False, allow_abbrev=False)
    early.add_argument("--plugin", action="append", default=[])
    early.add_argument("--debug", action="store_true")
    early.add_argument("--offline", action="store_true")
    known, rest = early.parse_known_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected one is not UTF-8 on Windows
        sys.stdout.reconfigure(encoding="utf-8")
    log.addHandler(handler := _Stderr())
    log.setLevel(logging.DEBUG if known.debug else logging.INFO)
    try:
        with _stopping_cleanly(), _offline() if known.offline else nullcontext():
            registry = Registry(known.plugin)
            _app(registry)(rest, prog_name="czbench", obj=registry)
    except KeyboardInterrupt:
        return 130
    except SystemExit as stop:
        return int(stop.code or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        log.error("%s", error, exc_info=known.debug)
        return 3 if isinstance(error, NoResultsError) else 2
    except Exception as error:
        hint = "" if known.debug else " (--debug shows where)"
        log.error("%s%s", summary(error), hint, exc_info=known.debug)
        return 1
    finally:
        log.removeHandler(handler)
    return 0
