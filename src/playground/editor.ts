import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  currentCompletions,
  insertCompletionText,
  selectedCompletion,
  setSelectedCompletion,
} from "@codemirror/autocomplete";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView, keymap, placeholder } from "@codemirror/view";
import { minimalSetup } from "codemirror";
import { complete, type Diagnostic, tokenize } from "../index.ts";

const highlighting = EditorView.decorations.compute(["doc"], ({ doc }) =>
  Decoration.set(
    tokenize(doc.toString()).map(({ kind, start, end }) =>
      Decoration.mark({ class: `token-${kind}` }).range(start, end),
    ),
  ),
);

/** Tab takes the chosen completion, or the first. With no list open, it moves on as usual. */
function completeOnTab(view: EditorView): boolean {
  if (currentCompletions(view.state).length === 0) return false;
  if (!selectedCompletion(view.state)) view.dispatch({ effects: setSelectedCompletion(0) });
  acceptCompletion(view);
  return true;
}

/** The model's editor. Its colours, errors and completions all come from the library's own lexer and parser. */
export class Editor {
  columns: string[] = [];
  private readonly view: EditorView;
  private readonly extensions: Extension[];

  constructor(parent: Element, onChange: () => void) {
    this.extensions = [
      minimalSetup,
      highlighting,
      EditorView.lineWrapping,
      placeholder("y ~ d + f(x)"),
      // Nothing is chosen until an arrow key chooses it, so that Enter starts a new line.
      autocompletion({
        override: [(context) => this.#completionsAt(context)],
        icons: false,
        selectOnOpen: false,
        interactionDelay: 0,
      }),
      keymap.of([{ key: "Tab", run: completeOnTab }]),
      EditorView.contentAttributes.of({ "aria-label": "Model" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onChange()),
    ];
    this.view = new EditorView({ parent });
  }

  #completionsAt({ state, pos, explicit }: CompletionContext) {
    const { from, to, options } = complete(state.doc.toString(), pos, { columns: this.columns });
    if (!explicit && from === pos && !/[=:]/.test(state.sliceDoc(pos - 1, pos))) return null;
    // What is before the cursor filters the list, and the whole word is replaced.
    const apply = (view: EditorView, { label }: Completion) => {
      const end = to + Number(label.endsWith("=") && state.sliceDoc(to, to + 1) === "=");
      view.dispatch(insertCompletionText(view.state, label, from, end));
    };
    return { from, options: options.map((label) => ({ label, apply })) };
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Starts afresh, so that undo does not reach the text before. */
  open(doc: string): void {
    this.view.setState(EditorState.create({ doc, extensions: this.extensions }));
  }

  underline(diagnostics: readonly Diagnostic[]): void {
    const { state } = this.view;
    const marks = diagnostics.flatMap(({ span, message, suggestion = "" }) =>
      span && span.end <= state.doc.length
        ? [{ from: span.start, to: span.end, severity: "error" as const, message: `${message} ${suggestion}` }]
        : [],
    );
    this.view.dispatch(setDiagnostics(state, marks));
  }
}
