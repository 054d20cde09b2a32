"""The command on a real pseudo-terminal."""

import os
import select
import signal
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")
PATIENCE_SECONDS = 60
UP = "\x1b[A"


class Terminal:
    def __init__(self, arguments, environment):
        self.screen, keyboard = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "oddsmith", *arguments],
            stdin=keyboard,
            stdout=keyboard,
            stderr=keyboard,
            env=environment,
            # A shell's background job ignores Ctrl-C, and its children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(keyboard)
        self.unread = b""

    def until(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.screen], [], [], PATIENCE_SECONDS)[0], self.unread
            self.unread += os.read(self.screen, 4096)
        seen, _, self.unread = self.unread.partition(text.encode())
        return seen.decode() + text

    def type(self, keys, then):
        self.until("> ")
        os.write(self.screen, keys.encode())
        return self.until(then)

    def leave(self, keys):
        self.type(keys, "\n")
        return self.process.wait(PATIENCE_SECONDS)


@pytest.fixture
def start(tmp_path):
    opened = []

    def open_terminal(*arguments, **settings):
        usual = {"TERM": "xterm", "NO_COLOR": "1", "INPUTRC": os.devnull, "PYTHONUTF8": "1"}
        history = {"ODDSMITH_HISTORY": str(tmp_path / "history")}
        opened.append(Terminal(arguments, os.environ | usual | history | settings))
        return opened[-1]

    yield open_terminal
    for terminal in opened:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.screen)


def test_editing_completion_and_history(start):
    pytest.importorskip("readline")
    first = start()
    assert "\x1b[1m" not in first.type("def fireball = d4\nfireb\t == 1\n", "25.00%")
    first.type("d10 > 89\x7f\n", "20.00%")
    assert first.leave("\x04") == 0
    assert "d10 > 8" in start().type(UP + "\n", "20.00%")


def test_progress_and_ctrl_c(start):
    terminal = start()
    terminal.type("let n = 3\n", "\n")
    terminal.type("let n = 0; repeat x = 0 until x < 0 do x + d2\n", " s: following a loop")
    terminal.process.send_signal(signal.SIGINT)
    terminal.until("Abandoned.")
    terminal.type("d4 >\n", "... ")
    os.write(terminal.screen, b"n\n")
    terminal.until("25.00%")
    assert terminal.leave(":quit\n") == 0


def test_without_readline_and_in_colour(start, tmp_path):
    (tmp_path / "readline.py").write_text("raise ImportError")
    terminal = start(PYTHONPATH=str(tmp_path), NO_COLOR="")
    assert "\x1b[36m█" in terminal.type("d4\n", "mean 2.50")
    assert terminal.leave(":quit\n") == 0


def test_history_outlives_a_terminal_that_is_closed(start, tmp_path):
    pytest.importorskip("readline")
    terminal = start()
    terminal.type("d10 > 8\n", "20.00%")
    terminal.process.kill()
    assert "d10" in (tmp_path / "history").read_text()


def test_a_dumb_terminal_gets_no_escape_codes(start):
    terminal = start("repeat x = 0 until x < 0 do x + d2", "--timeout", "1.5", TERM="dumb")
    assert "\x1b" not in terminal.until("error: ")


@pytest.mark.parametrize(
    ("answer", "said", "text"), [("n", "Not saved", "d8"), ("y", "Saved", "d4")]
)
def test_save_asks_before_it_replaces_a_file(start, tmp_path, answer, said, text):
    (path := tmp_path / "x.dice").write_text("d8\n")
    terminal = start()
    terminal.type("d4\n", "mean 2.50")
    terminal.type(f":save {path}\n", "[y/N] ")
    os.write(terminal.screen, f"{answer}\n".encode())
    terminal.until(said)
    assert path.read_text().strip() == text
