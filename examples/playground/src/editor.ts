// The text editor, built on CodeMirror, with highlighting, completion and marks for errors.
// It never adds to what is typed: no closing bracket, no indent, and no completion unless chosen.
import { type Completion, type CompletionContext, autocompletion } from "@codemirror/autocomplete";
import {
  HighlightStyle,
  StreamLanguage,
  bracketMatching,
  syntaxHighlighting,
} from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { type ChangeSet, Compartment, EditorState, type Extension, Prec } from "@codemirror/state";
import { highlightActiveLine, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { EditorView, minimalSetup } from "codemirror";
import type { Place, Remark, Word } from "./protocol.ts";

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.typeName, color: "var(--accent)" },
  { tag: tags.atom, color: "var(--dice)", fontWeight: "600" },
  { tag: tags.string, color: "var(--text)" },
  { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
]);
const COMMENTS: Record<string, RegExp> = { oddsmith: /^#.*/, anydice: /^\\[^\\]*\\?/ };
const NAME = /[\p{L}_][\p{L}\w]*/u;
/** Matches where nothing is completed: in dice, a field, a comment, a string or a new name. */
const NO_WORD_FITS =
  /\b\d*d[\d%]+\w*$|\b\d\w*$|(^|[^.])\.\w*$|#.*|^[^"]*("[^"]*"[^"]*)*"[^"]*$|\b(let|def|for) +\w*$/i;

export interface Listener {
  changed(changes: ChangeSet): void;
  /** Returns the names that are in scope at the offset, which counts code points. */
  namesAt(offset: number): Promise<Word[]>;
}

export class Editor {
  private view: EditorView;
  private language = new Compartment();
  private currentLanguage: Extension = [];

  constructor(
    parent: HTMLElement,
    private listener: Listener,
  ) {
    this.view = new EditorView({ parent });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Shows another program. The history is cleared, so that undo cannot bring back the old one. */
  open(doc: string): void {
    const newLine = (view: EditorView) => {
      view.dispatch(view.state.replaceSelection("\n"), {
        scrollIntoView: true,
        userEvent: "input",
      });
      return true;
    };
    const extensions = [
      minimalSetup,
      lineNumbers(),
      lintGutter(),
      highlightActiveLine(),
      bracketMatching(),
      autocompletion({ selectOnOpen: false, icons: false }),
      Prec.high(keymap.of([{ key: "Enter", run: newLine, shift: newLine }])),
      placeholder("Type a mechanic, such as 4d6 keep highest 3"),
      syntaxHighlighting(COLOURS),
      this.language.of(this.currentLanguage),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Dice program" }),
      EditorView.updateListener.of(
        ({ docChanged, changes }) => docChanged && this.listener.changed(changes),
      ),
    ];
    this.view.setState(EditorState.create({ doc, extensions }));
    this.view.scrollDOM.scrollTo(0, 0);
  }

  replace({ from, to }: Place, insert: string): void {
    this.view.dispatch({ changes: { from, to, insert } });
  }

  goTo({ from, to }: Place): void {
    this.view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.view.focus();
  }

  /** Underlines the error and the notices in the text. */
  mark(error: Remark | undefined, notices: Remark[]): void {
    const marks = [error ?? [], notices].flat().flatMap((remark): Diagnostic[] => {
      if (!remark.place) return [];
      const { from, to } = remark.place;
      const [message, severity] = [
        remark.message.replaceAll("`", ""),
        remark === error ? "error" : "warning",
      ] as const;
      return [{ from: from === to ? Math.max(from - 1, 0) : from, to, message, severity }];
    });
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  /** Sets the highlighting and the completions for a dialect. */
  setDialect(dialect: string, vocabulary: Word[]): void {
    this.currentLanguage = this.languageOf(dialect, dialect === "oddsmith" ? vocabulary : []);
    this.view.dispatch({ effects: this.language.reconfigure(this.currentLanguage) });
  }

  /** Returns a simple tokenizer for the dialect, which completes the given words. */
  private languageOf(dialect: string, words: Word[]): Extension {
    const kinds = new Map(
      words.map(({ text, kind }) => [text, kind === "keyword" ? "keyword" : "typeName"]),
    );
    const complete = async (context: CompletionContext) => {
      const word = context.matchBefore(NAME);
      if (!words.length || context.matchBefore(NO_WORD_FITS) || !(word || context.explicit))
        return null;
      const names = await this.listener.namesAt([...context.state.sliceDoc(0, context.pos)].length);
      const options = [
        ...names.map((name) => completionOf(name, 1)),
        ...words.map((own) => completionOf(own, 0)),
      ];
      return {
        from: word?.from ?? context.pos,
        options,
        validFor: new RegExp(`^(?!d\\d)${NAME.source}$`, "u"),
      };
    };
    return StreamLanguage.define({
      languageData: { autocomplete: complete },
      token(stream) {
        if (dialect in COMMENTS && stream.match(COMMENTS[dialect])) return "comment";
        if (stream.match(/^("[^"]*"?|'[^']*'?)/)) return "string";
        if (stream.match(/^\d*d(\d+\w*|%|f\b|(?=[{(]))!*/i)) return "atom";
        if (!stream.match(/^([\p{L}_][\p{L}\w]*|\d+)/u)) stream.next();
        return kinds.get(stream.current().toLowerCase()) ?? null;
      },
    });
  }
}

function completionOf({ text, signature, help }: Word, boost: number): Completion {
  const shown = signature.startsWith(text) ? signature : text;
  return { label: text, displayLabel: shown, detail: help, boost };
}
