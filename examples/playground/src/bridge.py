"""Answers the page's requests with the library. worker.ts runs this file inside Pyodide.

Requests and answers are JSON, in the forms that protocol.ts defines. Each kind of request is
handled by the function of the same name.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from time import monotonic

import oddsmith
from oddsmith import editing

LIMITS = oddsmith.Limits(seconds=30, megabytes=300)
ESTIMATE_LIMITS = oddsmith.Limits(seconds=600, megabytes=300)
"""The time is generous, because a visitor or a link may ask for many more trials."""
BRIEF_LIMITS = oddsmith.Limits(seconds=4, megabytes=300)
"""For the one trial that shows whether an estimate is worth offering. It delays the error."""
PAGE_LIMITS = oddsmith.Limits(seconds=10, megabytes=4)
"""For rendering. More markup than this would make the page unresponsive."""
STRATEGY_LIMITS = oddsmith.Limits(seconds=20, megabytes=40)
"""For rendering a strategy, which is large only if the visitor has asked for all of its rows."""
MOST_NOTICES, MOST_CONTROLS, MOST_ROLLS, MOST_DICE, LONGEST_TEXT = 20, 40, 60, 100, 500
"""Caps on what is sent to the page. Higher ones would show more, but crowd and slow it."""

files = {}
"""The text of each example by its path, for programs that `use` one."""
last_report = {}
"""Holds at most one report with its strategy, under the `key_of` its request."""
finished_rows = []
"""The rows that the current request has finished."""


def start(examples):
    """Stores the examples, and returns the language's vocabulary for the editor."""
    files.update(json.loads(examples))
    oddsmith.parse("d6")  # builds the parser
    return json.dumps([word._asdict() for word in editing.vocabulary()])


def answer(request, tell):
    """Returns the answer to a request, or its error. `tell` is called with reports of progress."""
    request, start = json.loads(request), monotonic()
    finished_rows.clear()

    # A request makes several calls, each with a clock of its own, and an estimate several runs.
    def report_progress(_, activity):
        activity = "estimating" if request["do"] == "estimate" else activity
        tell(f"{int(monotonic() - start)} s: {activity}", len(finished_rows))

    with editing.progress(report_progress):
        try:
            return json.dumps(ANSWERS[request["do"]](request))
        except oddsmith.OddsmithError as error:
            return json.dumps(problem(error, request, can_be_estimated(error, request)))


def problem(error, request, can_estimate=False):
    """Returns the answer for an error, or for a notice that says the text has been misread."""
    shown = remark(error, request)
    if isinstance(error, oddsmith.LimitError):
        shown["advice"].append("On your own computer, oddsmith can be given higher limits.")
    is_misread = isinstance(error, oddsmith.Notice)
    facts = {"canEstimate": can_estimate, "rows": len(finished_rows), "isMisread": is_misread}
    return {"problem": shown | facts}


def script_of(request):
    usable = files | {file["name"]: file["text"] for file in request["data"]}
    return oddsmith.loads(request["text"], limits=LIMITS, dialect=request["dialect"], files=usable)


def key_of(request):
    parts = "text", "data", "dialect", "trials", "seed", "exactRows"
    return json.dumps([request[part] for part in parts])


def computed(request, **method):
    """Runs the program, and returns its report with its strategy."""
    last_report.clear()
    report = script_of(request).run(
        limits=ESTIMATE_LIMITS if any(method.values()) else LIMITS,
        seed=request["seed"],
        strategy=True,
        exact_rows=request["exactRows"],
        on_row=None if any(method.values()) else finished_rows.append,
        **method,
    )
    return report, report.strategy()


def solved(request):
    """Like `computed`, but cached, so that a new view or width, or a download, needs no new run."""
    if key_of(request) not in last_report:
        last_report[key_of(request)] = computed(request, trials=request["trials"] or None)
    return last_report[key_of(request)]


def can_be_estimated(error, request):
    """Returns whether the exact odds passed a limit, while a single trial does not."""
    is_exact = request["do"] == "run" and not request["trials"]
    is_unsolved = is_exact and key_of(request) not in last_report
    if isinstance(error, oddsmith.LimitError) and is_unsolved and request["dialect"] != "anydice":
        with suppress(oddsmith.OddsmithError):
            return bool(script_of(request).run(limits=BRIEF_LIMITS, trials=1))
    return False


def style(request):
    return {"view": request["view"] or None, "exact": request["exact"]}


def run(request):
    """Returns the results as HTML. A text that is valid in our own notation, and of which a chat
    roller would drop a part, gets only the offer to read it as ours.
    """
    if key_of(request) not in last_report and not script_of(request).program.statements:
        return {"html": "", "strategy": "", "names": [], "notices": [], "trials": 0}
    report, strategy = solved(request)
    notices = [remark(notice, request) for notice in report.notices[:MOST_NOTICES]]
    for notice, shown in zip(report.notices, notices, strict=False):
        if "oddsmith" in shown["notations"]:
            return problem(notice, request)
    show = tuple(name for name in request["show"] if name in strategy.names)
    grouped = replace(strategy, show=show or None, all_positions=request["allRows"])
    advice = strategy.choices and grouped.fragment(exact=request["exact"], limits=STRATEGY_LIMITS)
    return {
        "html": report.fragment(**style(request), chart_width=request["width"], limits=PAGE_LIMITS),
        "strategy": advice or "",
        "names": strategy.names,
        "notices": notices,
        "trials": request["trials"],
    }


def estimate(request):
    """Simulates for a fixed time, and answers as if that number of trials had been asked for."""
    report, strategy = computed(request, seconds=request["seconds"])
    rows = [row for table in report.tables for row in table.rows]
    request = request | {"trials": max([row.distribution.trials or 1 for row in rows], default=1)}
    last_report[key_of(request)] = report, strategy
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
            "dice": [
                die._asdict() | {"face": face_of(die)[:LONGEST_TEXT]}
                for die in one.dice[:MOST_DICE]
            ],
            "moreDice": len(one.dice[MOST_DICE:]),
        }
        for one in rolls[:MOST_ROLLS]
    ]
    return {"rolls": shown, "more": len(rolls) - len(shown)}


def export(request):
    report, _ = solved(request)
    text = report.render(request["format"], **style(request))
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
