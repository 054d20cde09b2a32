// What the editor offers to complete, and the keys that accept an offer.
//
// The list opens by itself while a word is typed, so it must not take keys that the visitor means
// for the text. Only Tab accepts a suggestion, unless Ctrl-Space has opened the list.
import {
  type Completion,
  type CompletionContext,
  type CompletionSource,
  acceptCompletion,
  autocompletion,
  closeCompletion,
  currentCompletions,
  moveCompletionSelection,
  selectedCompletionIndex,
  setSelectedCompletion,
  snippetCompletion,
  startCompletion,
} from "@codemirror/autocomplete";
import { type Extension, Prec } from "@codemirror/state";
import { type Command, EditorView, keymap } from "@codemirror/view";
import type { Word } from "./protocol.ts";

const NAME = /[\p{L}_][\p{L}\w]*/u;
/** Matches where nothing is completed: in dice, a field, a comment, a string or a new name. */
const NO_WORD_FITS =
  /\b\d*d[\d%]+\w*$|\b\d\w*$|(^|[^.])\.\w*$|#.*|^[^"]*("[^"]*"[^"]*)*"[^"]*$|\b(let|def|for) +\w*$/i;

/** Returns the extensions that show the list of completions, and handle its keys. */
export function completing(): Extension {
  let isAskedFor = false;
  const ask: Command = (view) => (isAskedFor = startCompletion(view));
  const move = (down: boolean): Command => (view) =>
    isAskedFor && moveCompletionSelection(down)(view);
  const acceptTheFirst: Command = (view) => {
    if (!currentCompletions(view.state).length) return false;
    if (selectedCompletionIndex(view.state) === null)
      view.dispatch({ effects: setSelectedCompletion(0) });
    return acceptCompletion(view);
  };
  const keys = [
    { key: "Ctrl-Space", run: ask },
    { key: "Escape", run: closeCompletion },
    { key: "ArrowDown", run: move(true) },
    { key: "ArrowUp", run: move(false) },
    { key: "Enter", run: acceptCompletion },
    { key: "Tab", run: acceptTheFirst },
  ];
  return [
    autocompletion({ selectOnOpen: false, icons: false, defaultKeymap: false, interactionDelay: 0 }),
    Prec.highest(keymap.of(keys)),
    EditorView.updateListener.of(({ startState, state, docChanged }) => {
      const [wasOpen, isOpen] = [startState, state].map((own) => currentCompletions(own).length);
      if (wasOpen ? !isOpen : docChanged) isAskedFor = false;
    }),
  ];
}

/** Returns the source that completes these words, and the names that are in scope. */
export function completionsOf(
  words: Word[],
  namesAt: (offset: number) => Promise<Word[]>,
): CompletionSource {
  return async (context: CompletionContext) => {
    const word = context.matchBefore(NAME);
    if (!words.length || context.matchBefore(NO_WORD_FITS) || !(word || context.explicit))
      return null;
    const names = await namesAt([...context.state.sliceDoc(0, context.pos)].length);
    return {
      from: word?.from ?? context.pos,
      options: [...names.map((name) => optionOf(name, 1)), ...words.map((own) => optionOf(own, 0))],
      validFor: new RegExp(`^(?!d\\d)${NAME.source}$`, "u"),
    };
  };
}

/** Returns the option for a word. A keyword brings its whole form, with a field for each part. */
function optionOf({ text, kind, signature, help }: Word, boost: number): Completion {
  const shown = signature.startsWith(text) ? signature : text;
  const option = { label: text, displayLabel: shown, detail: help, boost };
  if (kind !== "keyword" || shown === text) return option;
  // The parts are in capitals, as in `for NAME in LIST`, or are an example, as in `count >=5`.
  const part = /[A-Z]/.test(shown) ? /[A-Z]+/g : /(?<= )\S+/g;
  return snippetCompletion(shown.replace(", ...", "").replace(part, "#{$&}"), option);
}
