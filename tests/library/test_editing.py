from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddsmith
from oddsmith import editing
from oddsmith.core.builtins import FUNCTIONS
from oddsmith.syntax.words import KEYWORDS


def diagnosed(text, dialect="oddsmith", **options):
    try:
        (problem,) = oddsmith.loads(text, dialect=dialect, **options).run().notices
    except oddsmith.OddsmithError as error:
        problem = error
    return editing.diagnostic(problem, text, dialect)


def fixed(text):
    return [text[: fix.start] + fix.text + text[fix.end :] for fix in diagnosed(text).fixes]


@pytest.mark.parametrize(
    ("text", "first_fix"),
    [
        ("let h = d20 > 9\nh\n10 of h", "def h = d20 > 9\nh\n10 of h"),
        ("d4\n  4d6 keep 3  # why\nd8", "d4\n  4d6 keep highest 3  # why\nd8"),
        ("let bonus = 2\nd20 + bonsu + bonus", "let bonus = 2\nd20 + bonus + bonus"),
        ("d4\n4d6 kep highest", "d4\n4d6 keep highest"),
        ("4d6 keep higest + 2", "4d6 keep highest + 2"),
        ("let n = 2; nd6", "let n = 2; n d6"),
        ('"at {bonsu}": d6 for bonus in 1..2', '"at {bonus}": d6 for bonus in 1..2'),
        ("[hist: 1].hist + [hits: 1].hitz", "[hist: 1].hist + [hits: 1].hits"),
        ("def f(armour) = armour; f(armor: 1)", "def f(armour) = armour; f(armour: 1)"),
        ('table "sise" by sise\nd6 for size in 1..2', 'table "sise" by size\nd6 for size in 1..2'),
        ("d4\n  2**3", "d4\n  2^3"),
        ("d4\nplain: d6", 'd4\n"plain": d6'),
        ("table at leest\nd6", "table at least\nd6"),
        ("d4; 10d6>=5; d8", "d4; (10d6 count >=5); d8"),
        ("(d4 +\n 1) keep highest\nd8", "(d4 keep highest) + 1\nd8"),
        ('\ufeff"e\u0301": d4\r\n4d6 keep 3\r\n', '\ufeff"e\u0301": d4\r\n4d6 keep highest 3\r\n'),
    ],
)
def test_a_fix_changes_only_its_own_place(text, first_fix):
    assert fixed(text)[0] == first_fix
    assert all(oddsmith.run(one).tables for one in fixed(text))


def test_an_error_holds_its_fixes_as_data():
    with pytest.raises(oddsmith.ParseError) as refusal:
        oddsmith.parse("d4; 4d6 keep 3")
    edits = [(fix.span.start, fix.span.end, fix.text) for fix in refusal.value.fixes]
    assert edits == [(13, 14, "highest 3"), (13, 14, "==3")]
    assert refusal.value.hint.startswith("For that many dice:\n  d4; 4d6 keep highest 3\n")


def test_a_diagnostic_has_its_place_and_no_word_of_flags():
    found = diagnosed("1 + d1000000000000")
    assert (found.place, found.advice) == ((4, 18), ())
    used = diagnosed('use "a.dice"; x', files={"a.dice": "\nlet x = 1 / 0"})
    assert (used.place, used.message) == (None, "in a.dice, line 2: this can divide by zero")
    assert "no file b.dice" in diagnosed('use "b.dice"; d6', files={}).message


@pytest.mark.parametrize(
    ("text", "dialect", "others"),
    [
        ("output 3d6", "oddsmith", ("anydice",)),
        ("/roll 5d10>8", "oddsmith", ("roll20",)),
        ("{{a=[[1d20]]}}", "oddsmith", ("roll20", "foundry")),
        ("3d6 kep highest", "oddsmith", ()),
        ("let r = d6; r", "anydice", ("oddsmith",)),
    ],
)
def test_other_notations_are_found(text, dialect, others):
    assert diagnosed(text, dialect).notations == others


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("let a = 1\ndef f(x, def y = g(2, z)) = x + |", "a f x y"),
        ("let a = |\nlet b = 2", ""),
        ("let [a, b] = [1, 2]; def f(x) = x\n|", "a b f"),
        ("| d6 for n in 1..3 for def w in [d4]\nq for q in 1..2", "n w"),
        ("def f = {\n  let r = d6\n  |\n}\nlet later = 1", "f r"),
        ("{ let r = d6; r } + [k for k in 1..2][0] + |", ""),
        ("[| for k in 1..2]", "k"),
        ("repeat [s, t] = [0, 0] until s > 3\n  do [s, t]\n  yield |", "s t steps"),
        ('let broken = (1 +\nlet c = "let x = 1" # let y = 2\nc + |', "broken c"),
        ('use "a.dice"\n|', "theirs"),
        ("def f = { let a = d6; let b = | }", "f a"),
        ('let a = 4d6r1 $ "\n-b\nlet c = ) €\nput(|', "a c"),
        ("def f(x) = " + "(" * 1_500 + "|", "f x"),
    ],
)
def test_the_names_in_scope(text, names):
    files = {"a.dice": "def theirs(x) = x"}
    found = editing.names_at(text.replace("|", ""), text.index("|"), files)
    assert {word.text for word in found} == set(names.split())


def test_a_name_has_its_signature_and_help():
    text = "# To hit.\ndef hit(ac, bonus = 2) = d20\nlet n = 3  # dice\nlet m = d4\n"
    assert editing.names_at(text, len(text)) == [
        ("hit", "function", "hit(ac, bonus = 2)", "To hit."),
        ("n", "value", "", "dice"),
        ("m", "value", "", "let m = d4"),
    ]


def test_parameters_are_found_in_a_text_that_does_not_parse():
    text = "let a = -2.5 # x\nlet b = TRUE; let c = 2\n + 1\nlet e = 2d6\nf({ let g = 1;\nlet h = 7"
    found = [(p.name, p.kind, text[p.start : p.end]) for p in editing.parameters(text)]
    assert found == [("a", "number", "-2.5"), ("b", "truth", "TRUE"), ("h", "number", "7")]


PIECES = 'let def for repeat yield use x f = ( ) [ ] { } , ; # " 1 \n'.split(" ")  # noqa: SIM905


@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join), st.integers(0, 50))
def test_any_text_has_an_outline(text, offset):
    assert {word.text for word in editing.names_at(text, offset)} <= {"x", "f", "use", "steps"}
    assert all(text[p.start : p.end] == "1" for p in editing.parameters(text))


def test_the_vocabulary_is_the_languages():
    words = editing.vocabulary()
    assert [word.text for word in words] == [*KEYWORDS, "use", "expect", "note", *FUNCTIONS]
    for word in words[-len(FUNCTIONS) :]:
        arguments = word.signature.replace(", ...", "").count(",") + 1
        assert (arguments, word.help[-1]) == (len(FUNCTIONS[word.text].takes), ".")


def test_the_playground_uses_only_what_is_public():
    bridge = Path(__file__).parents[2] / "examples" / "playground" / "src" / "bridge.py"
    imports = [
        line for line in bridge.read_text().splitlines() if "import" in line and "odds" in line
    ]
    assert imports == ["import oddsmith", "from oddsmith import editing"]
