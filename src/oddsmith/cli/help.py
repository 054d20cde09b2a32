"""The pages of the REPL's `:help`.

Each line that starts with two spaces is an example, and a test runs it.
"""

from textwrap import fill

from oddsmith.core.builtins import FUNCTIONS
from oddsmith.errors import OddsmithError, did_you_mean

OVERVIEW = """\
Type a mechanic to see its odds:
  4d6 keep highest 3
  2d8; d6+d10; 4d4                  # several on one line are compared
  n d6 count >=5 for n in 1..6      # a sweep
  def check = d20 + 5 >= 15         # a definition is remembered
_ is the last mechanic, so `2 of _` rolls it twice.

:roll [MECHANIC]   roll real dice: these, or the last mechanic
:view VIEW         exactly, at-least, at-most or summary
:by NAME           put the values of a `for` across the columns; or off
:exact [on|off]    fractions in place of percentages
:digits N          decimal places
:simulate N        estimate from N trials, or for a time such as 10s; or off
:strategy          what best play does in the last result; also --show NAMES, --all-positions
:from NOTATION     oddsmith, anydice, roll20, foundry or avrae
:names             list the definitions
:set NAME = VALUE  replace a definition where it stands
:load FILE         run a .dice file and keep its definitions
:save FILE.dice    save what you typed, as a file that runs
:save FILE.svg     save the last result as a chart (or .html, .md, .csv, .tsv, .json)
:quit              leave; so does Ctrl-D
:help TOPIC        dice, clauses, rules, names, functions, records, loops, tables, open, play
"""

TOPICS = {
    "dice": """\
  3d6 + 2                           # also d%, 4dF
  (d4)d6                            # a rolled number of dice
  d{1, 2, 2, 5..7}                  # your own faces
  3d{"hit": 2, "miss": 4}           # with weights
  6 of 4d6kh3                       # a mechanic as a die
  draw(5, deck{1..13: 4}) count 1   # cards, without replacement
""",
    "clauses": """\
A clause takes the whole sum to its left. Clauses chain from left to right.
  4d6 keep highest 3                # or lowest, middle, or a test; short: 4d6kh3
  4d6 drop lowest                   # short: 4d6dl1
  2d6 reroll <=2                    # once; short: 2d6ro<=2
  2d6 reroll while 1                # until it fails; short: 2d6rr1
  5d6 reroll <5 limit 2 count >=5   # at most two dice
  3d6 explode 6                     # short: 3d6!
  3d10 compound 10 keep highest 2   # short: 3d10!!kh2
  (5d10 count >=8) + 1              # arithmetic after a test needs parentheses
""",
    "rules": """\
A test is >=6, >6, <=6, <6, ==6, !=6, a value, a range or a list. The narrowest rule wins.
  d8+d12 count >=6 as 1, >=10 as 2
  2d6 match <=6 as "miss", 7..9 as "partial", other as "hit"
  if d20 >= 11 then 2d6 else 0
  chance(2d6 >= 7) in 0.5..0.6      # in a test, a range is an interval
""",
    "names": """\
  let r = 5d6; [r count 6, r count 1]   # let is one roll that every use sees
  def x = d6; x - x                     # def is a recipe, rolled at each use
  def hits(dice) = dice count >=5; hits(6d6)
  { let a = d6; a * a }                 # a block
  def twice(def x) = x + x; twice(d6)   # a def argument is rolled at each use
  2 of { let a = d6; a given a > 1 }    # a block is rolled until its given holds
  def hit(bonus, ac = 15) = d20 + bonus >= ac; hit(5, ac: 18)   # a default, and an argument by name
  def axe(n) = n d8; def both(def f) = f(1) + f(2); both(axe)   # a def can be handed on
  def me = if d6 == 6 then 1 else you; def you = if d4 == 4 then 0 else me; me   # on one line
use "rules.dice" brings in the definitions of another file.
use "rules.dice" with bonus = 9, ac = 15 also gives new values to two of its lets.
""",
    "functions": f"""\
These are the built-in functions. For what one of them does, type its name, as in :help max.
{fill(" ".join(FUNCTIONS), 90)}
  max(2d20)
  matches(5d6) >= 3                 # the size of the largest set
  straight(5d6)                     # the length of the longest run
  beats(3d6, 2d6)                   # highest against highest, in pairs
  let r = d6; if r < mean(d6) then d6 else r
""",
    "records": """\
A record has named fields, and one that it lacks is 0. Records add up field by field.
  2d{0, [hits: 1], [hits: 1, banes: 1]}
  let r = 3d{0, [hits: 1], [banes: 1]}; r.hits > r.banes
  put([hp: 9, luck: 2], "hp", d6).hp
  let orc = [ac: 13, def dmg: d12 + 3]; orc.dmg + orc.dmg   # a def field rolls at each use
""",
    "play": """\
choose picks an item. maximize and minimize give the best mean, and best the roll under that play.
  maximize({ let r = d6; if choose(["keep", "again"]) == "keep" then r else d6 })
  best(3d6 reroll any limit 2)      # see the dice, and pick which to roll again
  maximize({ let [a, b] = secretly(1..2, 1..2); if a == b then a else 0 })   # both pick at once
  maximize(choose([1, 2]) * d6 - opponent(choose([0, 3])))   # the other side wants the opposite
:strategy then shows what best play does.
""",
    "loops": """\
repeat STATE = START until CONDITION limit N do NEXT yield RESULT
  repeat left = 12 until left <= 0 do left - d6 yield steps
  repeat [a, b] = [0, 0] limit 3 do [a + d6, b + d4] yield a > b
""",
    "tables": """\
  "{n} dice": n d6 count 6 for n in 1..4
  table "Advantage" at least; d20; 2d20kh1
  table "To hit" by ac; "{w}": w >= ac for def w in [d20, 2d10] for ac in [10, 15]
  let r = 2d6; r given r >= 7       # only the cases in which this holds
A search keeps the rows with the lowest or highest mean, or those closest to some odds.
  table summary highest 2; a d(12 / a) for a in [1, 2, 3, 4]
  table summary closest 3 to d20; n d(s) for n in 2..4 for s in [4, 6, 8, 10]
""",
    "open": """\
What has no last outcome is followed until at most 1e-12 is left, and the output says how much.
  d6!                               # its mean is still exact
  d6! >= 15                         # and so is a comparison with a constant
  repeat x = d6 until x == 6 do d6 yield steps
""",
}


def help_on(word: str) -> str:
    """Returns the help for a topic or a function, or else the first page that has the word."""
    if word in TOPICS or not word:
        return TOPICS.get(word, OVERVIEW)
    if function := FUNCTIONS.get(word):
        return f"{function.signature}: {function.help}\n"
    for page in (*TOPICS.values(), OVERVIEW):
        if word in page.split():
            return page
    raise OddsmithError(f"the topics are {', '.join(TOPICS)}", hint=did_you_mean(word, TOPICS))
