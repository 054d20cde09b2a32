"""The pages of the REPL's `:help`.

Each line that starts with two spaces is an example, and a test runs it.
"""

import re
from textwrap import fill

from oddsmith.core.builtins import FUNCTIONS
from oddsmith.errors import OddsmithError, did_you_mean

OVERVIEW = """\
Type a mechanic to see its odds:
  4d6 keep highest 3
To compare several mechanics, put them on one line:
  2d8; d6+d10; 4d4
To try a range of values, add a `for`. Each value gets a row:
  n d6 count >=5 for n in 1..6
Give a mechanic a name, and you can use that name on later lines:
  def check = d20 + 5 >= 15
The name _ stands for the last mechanic without `for` or `given`, so `2 of _` rolls that twice.

:roll [MECHANIC]   Roll real dice for this mechanic, or for the last one.
:view VIEW         Change the view to exactly, at-least, at-most or summary.
:by NAME           Put the values of a `for` across the columns. `:by off` undoes this.
:exact [on|off]    Show fractions in place of percentages.
:digits N          Show N decimal places.
:simulate N        Estimate from N trials, or for a time such as 10s. `:simulate off` undoes this.
:strategy          Show best play for the last result. It takes --show NAMES and --all-positions.
:against FILE      Show what has changed from that file's outputs to the last result.
:from NOTATION     Read the notation of oddsmith, anydice, roll20, foundry or avrae.
:names             List your definitions.
:set NAME = VALUE  Change a definition, so that everything that uses it changes too.
:load FILE         Run a .dice file and keep its definitions.
:save FILE.dice    Save what you have typed, as a file that you can run.
:save FILE.svg     Save the last result as a chart, or as .html, .md, .csv, .tsv or .json.
:quit              Leave. Ctrl-D does the same.
:help TOPIC        Read more about one topic.

The topics are dice, cards, clauses, rules, names, functions, records, loops, tables, open, play
and balance.
"""

TOPICS = {
    "dice": """\
Write dice the usual way. You can also use d% for 1 to 100, and dF for -1, 0 or 1.
  3d6 + 2
  (d4)d6                            # roll a d4, and then roll that many d6s
To make your own die, list its faces. A number after a colon says how many sides show that face.
  d{1, 2, 2, 5..7}
  3d{"hit": 2, "miss": 4}
To roll a whole mechanic several times, treating each result as one die, use `of`:
  6 of 4d6kh3
""",
    "cards": """\
A deck lists its cards, with the number of copies after a colon. `draw` gives a hand, which works
like a pool of dice. This counts the aces among five cards:
  draw(5, deck{1..13: 4}) count 1
`deal` gives several hands, followed by the cards that are left:
  let [mine, yours, rest] = deal(deck{1..13: 4}, 5, 5); max(mine) > max(yours)
`without` takes cards out, and `+` shuffles cards in:
  draw(2, without(deck{"curse": 2, "blank": 4}, "curse") + ["bless"])
A card can be a record. A field of a hand is then a pool of that field's values:
  draw(2, deck{[type: "land"]: 4, [type: "spell", cost: 2]: 6}).type count "land"
Cards stay cards in a list, so a loop can carry a pile from step to step:
  let tokens = deck{"gem": 4, "skull"}
  repeat [bag, pulled] = [tokens, []] until "skull" in pulled do {
    let token = draw(1, bag); [without(bag, token), pulled + token]
  } yield len(pulled)
""",
    "clauses": """\
A clause changes the dice to its left. It applies to the whole sum there, and several clauses apply
from left to right. Many clauses also have a short form.
You can keep or drop the highest, lowest or middle dice, or the dice that pass a test:
  4d6 keep highest 3                # short form: 4d6kh3
  4d6 drop lowest                   # short form: 4d6dl1
You can reroll the dice that pass a test:
  2d6 reroll <=2                    # reroll once; short form: 2d6ro<=2
  2d6 reroll while 1                # reroll as often as a 1 comes up; short form: 2d6rr1
  5d6 reroll <5 limit 2 count >=5   # reroll at most two dice
An exploding die adds another die. A compounding die adds its next roll to its own face.
  3d6 explode 6                     # short form: 3d6!
  3d10 compound 10 keep highest 2   # short form: 3d10!!kh2
To do arithmetic after a test, put parentheses around the dice and the clause:
  (5d10 count >=8) + 1
""",
    "rules": """\
A test is a comparison (>=6, >6, <=6, <6, ==6 or !=6), a value, a range or a list.
A rule, written TEST as VALUE, gives a value to whatever passes its test. When several rules apply,
the narrowest one wins. `count` scores each die, and `match` looks at the total:
  d8+d12 count >=6 as 1, >=10 as 2
  2d6 match <=6 as "miss", 7..9 as "partial", other as "hit"
To pick between just two results, use `if`:
  if d20 >= 11 then 2d6 else 0
In a test, a range includes the fractions between its ends:
  chance(2d6 >= 7) in 50%..60%
""",
    "names": """\
`let` names one roll, so every use of the name sees the same dice:
  let r = 5d6; [r count 6, r count 1]
`def` names a recipe, which is rolled afresh at each use:
  def x = d6; x - x
A `def` can take arguments. An argument can have a default, and you can give it by its name:
  def hits(dice) = dice count >=5; hits(6d6)
  def hit(bonus, ac = 15) = d20 + bonus >= ac; hit(5, ac: 18)
An argument marked `def` is rolled at each use. You can also pass another `def` to it:
  def twice(def x) = x + x; twice(d6)
  def axe(n) = n d8; def both(def f) = f(1) + f(2); both(axe)
Braces make a block, which has its own names. A block with a `given` is rolled until that holds:
  { let a = d6; a * a }
  2 of { let a = d6; a given a > 1 }
Two `def`s can call each other. At this prompt, type them on one line:
  def me = if d6 == 6 then 1 else you; def you = if d4 == 4 then 0 else me; me
To bring in the definitions of another file, write `use "rules.dice"`.
To also change some of that file's `let`s, write `use "rules.dice" with bonus = 9, ac = 15`.
""",
    "functions": f"""\
These are the built-in functions. To see what one of them does, type its name, as in :help max.
{fill(" ".join(FUNCTIONS), 90)}
Many of them look at the separate dice of a roll:
  max(2d20)                         # the highest die
  matches(5d6) >= 3                 # at least three dice show the same face
  straight(5d6)                     # the length of the longest run
  beats(3d6, 2d6)                   # highest against highest, in pairs
Others measure a whole mechanic. This rolls a d6 again if it is below average:
  let r = d6; if r < mean(d6) then d6 else r
""",
    "records": """\
A record holds several values, each in a named field. A field that a record lacks counts as 0.
Records add up field by field, so they suit dice with symbols on their faces:
  2d{0, [hits: 1], [hits: 1, banes: 1]}
To read a field, write a dot and its name:
  let r = 3d{0, [hits: 1], [banes: 1]}; r.hits > r.banes
`put` makes a copy of a record with one field changed:
  put([hp: 9, luck: 2], "hp", d6).hp
A field marked `def` is rolled afresh at each use:
  let orc = [ac: 13, def dmg: d12 + 3]; orc.dmg + orc.dmg
""",
    "play": """\
`choose` lets a player pick an item from a list. Put `maximize` or `minimize` around the mechanic to
get the highest or lowest mean that the player can reach:
  maximize({ let r = d6; if choose(["keep", "again"]) == "keep" then r else d6 })
`best` gives the full odds under best play. `reroll any` lets the player pick dice to roll again:
  best(3d6 reroll any limit 2)
`opponent` marks a choice of the other side, which wants the opposite result:
  maximize(choose([1, 2]) * d6 - opponent(choose([0, 3])))
`secretly` makes both sides pick at once, without seeing each other's choice:
  maximize({ let [a, b] = secretly(1..2, 1..2); if a == b then a else 0 })
After any of these, type :strategy to see what best play does.
""",
    "loops": """\
A loop rolls round after round. It needs an `until`, a `limit` or both, and `yield` is optional:
repeat STATE = START until CONDITION limit N do NEXT yield RESULT
In the result, `steps` is the number of rounds. This counts the d6 hits that use up 12 points:
  repeat left = 12 until left <= 0 do left - d6 yield steps
The state can be a list. This is the chance that the first runner leads after three rounds:
  repeat [a, b] = [0, 0] limit 3 do [a + d6, b + d4] yield a > b
""",
    "tables": """\
A label goes in quotes before a mechanic. Braces in it show the value of a `for` name:
  "{n} dice": n d6 count 6 for n in 1..4
`table` starts a new table, and can give it a title and a view:
  table "Advantage" at least; d20; 2d20kh1
`by` puts the values of a `for` across the columns:
  table "To hit" by ac; "{w}": w >= ac for def w in [d20, 2d10] for ac in [10, 15]
`given` counts only the rolls in which a condition holds:
  let r = 2d6; r given r >= 7
A search shows only the rows with the lowest or highest mean, or those closest to some odds:
  table summary highest 2; a d(12 / a) for a in [1, 2, 3, 4]
  table summary closest 3 to d20; n d(s) for n in 2..4 for s in [4, 6, 8, 10]
""",
    "balance": """\
To read a spreadsheet that is saved as CSV, write `let units = use "roster.csv"`. That gives a list
with one record for each row, like this one:
  let units = [[name: "Orc", cost: 3, def damage: d12], [name: "Rat", cost: 1, def damage: d2]]
`mean` and `median` also work on a list of numbers:
  let typical = median([u.cost for u in units]); typical
`expect` sets a design target. If it fails, you are told the values on both of its sides:
  expect "{u} is worth its cost": mean(u.damage) >= u.cost for u in units
  expect chance(d20 >= 8) in 60%..70%
`note` puts a paragraph of prose into the report:
  note "Each unit attacks once."; u.damage for u in units
To see what has changed since an older version, type :load new.dice and then :against old.dice.
""",
    "open": """\
Some rolls can go on forever, so their outcomes cannot all be listed. They are calculated until the
chance that is left over is at most 1e-12, and the output says how much that is.
An exploding die still has an exact mean, and an exact chance of reaching a fixed number:
  d6!
  d6! >= 15
A loop can be open-ended too. This counts the rerolls that it takes to get a 6:
  repeat x = d6 until x == 6 do d6 yield steps
""",
}


def _words_in_code(page: str) -> list[str]:
    """Returns the words of a page's examples, and those that it has in backticks."""
    return " ".join(re.findall(r"(?m)^  [^#\n]*|`[^`\n]*`", page)).replace("`", " ").split()


def help_on(word: str) -> str:
    """Returns the help for a topic or a function, or else the first page that has the word."""
    if word in TOPICS or not word:
        return TOPICS.get(word, OVERVIEW)
    if function := FUNCTIONS.get(word):
        return f"{function.signature}: {function.help}\n"
    # Keywords such as `then` are also ordinary English, so the code is searched before the prose.
    for words_in in (_words_in_code, str.split):
        for page in (*TOPICS.values(), OVERVIEW):
            if word in words_in(page):
                return page
    raise OddsmithError(f"the topics are {', '.join(TOPICS)}", hint=did_you_mean(word, TOPICS))
