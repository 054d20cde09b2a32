"""Answers the page's requests with the library. worker.ts runs this file inside Pyodide.

Requests and answers are JSON, in the forms that protocol.ts defines. Each kind of request is
handled by the function of the same name.
"""

import json
from collections.abc import Mapping
from contextlib import suppress

import oddsmith
from oddsmith import editing

LIMITS = oddsmith.Limits(seconds=30, megabytes=300)
ESTIMATE_LIMITS = oddsmith.Limits(seconds=120, megabytes=300)
"""The time is generous, because a link may ask for as many trials as a faster machine managed."""
BRIEF_LIMITS = oddsmith.Limits(seconds=4, megabytes=300)
"""For the one trial that shows whether an estimate is worth offering. It delays the error."""
PAGE_LIMITS = oddsmith.Limits(seconds=10, megabytes=4)
"""For rendering. More markup than this would make the page unresponsive."""
MOST_NOTICES, MOST_CONTROLS, MOST_ROLLS, MOST_DICE, LONGEST_TEXT = 20, 40, 60, 100, 500
"""Caps on what is sent to the page. Higher ones would show more, but crowd and slow it."""

files = {}
"""The text of each example by its path, for programs that `use` one."""
last_report = {}
"""Holds at most one report, under the `key_of` its request."""


def start(examples):
    """Stores the examples, and returns the language's vocabulary for the editor."""
    files.update(json.loads(examples))
    oddsmith.parse("d6")  # builds the parser
    return json.dumps([word._asdict() for word in editing.vocabulary()])


def answer(request, tell):
    """Returns the answer to a request, or its error. `tell` is called with reports of progress."""
    request = json.loads(request)
    try:
        with editing.progress(tell):
            return json.dumps(ANSWERS[request["do"]](request))
    except oddsmith.OddsmithError as error:
        can_estimate = can_be_estimated(error, request)
        return json.dumps({"problem": remark(error, request) | {"canEstimate": can_estimate}})


def script_of(request):
    usable = files | {file["name"]: file["text"] for file in request["data"]}
    return oddsmith.loads(request["text"], limits=LIMITS, dialect=request["dialect"], files=usable)


def key_of(request):
    return json.dumps([request[part] for part in ("text", "data", "dialect", "trials", "seed")])


def solved(request):
    """Returns the report. It is cached, so a new view or width, or a download, needs no new run."""
    if key_of(request) not in last_report:
        last_report.clear()
        trials = request["trials"] or None
        limits = ESTIMATE_LIMITS if trials else LIMITS
        last_report[key_of(request)] = script_of(request).run(
            limits=limits, trials=trials, seed=request["seed"], strategy=True
        )
    return last_report[key_of(request)]


def can_be_estimated(error, request):
    """Returns whether the exact odds passed a limit, while a single trial does not."""
    is_unsolved = request["do"] == "run" and key_of(request) not in last_report
    if isinstance(error, oddsmith.LimitError) and is_unsolved and request["dialect"] != "anydice":
        with suppress(oddsmith.OddsmithError):
            return bool(script_of(request).run(limits=BRIEF_LIMITS, trials=1))
    return False


def style(request):
    return {"view": request["view"] or None, "exact": request["exact"]}


def run(request):
    if key_of(request) not in last_report and not script_of(request).program.statements:
        return {"html": "", "strategy": "", "notices": [], "trials": 0}
    report = solved(request)
    strategy = report.strategy()
    advice = strategy.choices and strategy.fragment(exact=request["exact"], limits=PAGE_LIMITS)
    return {
        "html": report.fragment(**style(request), chart_width=request["width"], limits=PAGE_LIMITS),
        "strategy": advice or "",
        "notices": [remark(notice, request) for notice in report.notices[:MOST_NOTICES]],
        "trials": request["trials"],
    }


def estimate(request):
    """Simulates for a fixed time, and answers as if that number of trials had been asked for."""
    report = script_of(request).run(
        limits=ESTIMATE_LIMITS, seconds=request["seconds"], seed=request["seed"], strategy=True
    )
    rows = [row for table in report.tables for row in table.rows]
    request = request | {"trials": max([row.distribution.trials or 1 for row in rows], default=1)}
    last_report.clear()
    last_report[key_of(request)] = report
    return run(request)


def face_of(die):
    """Returns the text to draw on a die or a card. A card with fields shows its name or values."""
    values = [die.face]
    if die.sides is None and isinstance(die.face, Mapping):
        values = [die.face["name"]] if "name" in die.face else die.face.values()
    return " ".join(editing.written(value).strip("\"'") for value in values)


def roll(request):
    """Rolls each output once, and returns the values, the stories and the dice."""
    rolls = script_of(request).rolls(limits=LIMITS)
    shown = [
        {
            "label": one.label[:LONGEST_TEXT],
            "value": editing.written(one.value)[:LONGEST_TEXT],
            "story": str(one),
            "dice": [die._asdict() | {"face": face_of(die)[:20]} for die in one.dice[:MOST_DICE]],
            "moreDice": len(one.dice[MOST_DICE:]),
        }
        for one in rolls[:MOST_ROLLS]
    ]
    return {"rolls": shown, "more": len(rolls) - len(shown)}


def export(request):
    text = solved(request).render(request["format"], **style(request))
    return {"text": editing.as_a_file(text, request["format"])}


def controls(request):
    text = request["text"] if request["dialect"] == "oddsmith" else ""
    return {
        "controls": [
            {"name": found.name, "kind": found.kind, **place(text, found.start, found.end)}
            for found in editing.parameters(text)[:MOST_CONTROLS]
        ]
    }


def names(request):
    found = editing.names_at(request["text"], request["offset"], files)
    return {"names": [word._asdict() for word in found]}


def place(text, start, end):
    """Converts a range of code points to UTF-16 code units, which JavaScript counts in."""
    start, end = (len(text[:at].encode("utf-16-le", "replace")) // 2 for at in (start, end))
    return {"from": start, "to": end}


def remark(problem, request):
    """Returns an error or a notice as a `Remark` of protocol.ts."""
    text = request["text"]
    found = editing.diagnostic(problem, text, request["dialect"])
    return {
        "message": found.message[:LONGEST_TEXT],
        "place": found.place and place(text, *found.place),
        "advice": [line[:LONGEST_TEXT] for line in found.advice],
        "fixes": [
            {"title": fix.title, "reading": fix.reading[:LONGEST_TEXT], "insert": fix.text}
            | place(text, fix.start, fix.end)
            for fix in found.fixes
        ],
        "notations": found.notations,
    }


ANSWERS = {do.__name__: do for do in (run, estimate, roll, export, controls, names)}
