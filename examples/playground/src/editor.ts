// The text editor, built on CodeMirror, with highlighting, completion and marks for errors.
// It never adds to what is typed: no closing bracket, no indent, and no completion unless chosen.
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
import { completing, completionsOf } from "./completion.ts";
import type { Place, Remark, Word } from "./protocol.ts";

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.typeName, color: "var(--accent)" },
  { tag: tags.atom, color: "var(--dice)", fontWeight: "600" },
  { tag: tags.string, color: "var(--text)" },
  { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
]);
const COMMENTS: Record<string, RegExp> = { oddsmith: /^#.*/, anydice: /^\\[^\\]*\\?/ };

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
    // An error or a roll below the editor takes room from it, and could hide the line being typed.
    new ResizeObserver(() => {
      if (this.view.hasFocus) this.view.dispatch({ scrollIntoView: true });
    }).observe(parent);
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
      completing(),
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

  /** Applies a fix. A caret beyond the fix stays there, and any other goes to the line's end. */
  mend(place: Place, insert: string): void {
    const isAfter = this.view.state.selection.main.from > place.to;
    this.replace(place, insert);
    const { doc, selection } = this.view.state;
    const caret = isAfter ? selection.main.head : doc.lineAt(place.from + insert.length).to;
    this.goTo({ from: caret, to: caret });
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
    return StreamLanguage.define({
      languageData: { autocomplete: completionsOf(words, this.listener.namesAt) },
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
