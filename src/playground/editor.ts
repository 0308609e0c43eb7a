import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import { setDiagnostics } from "@codemirror/lint";
import { Decoration, EditorView, placeholder } from "@codemirror/view";
import { minimalSetup } from "codemirror";
import { complete, type Diagnostic, tokenize } from "../index.ts";

const highlighting = EditorView.decorations.compute(["doc"], ({ doc }) =>
  Decoration.set(
    tokenize(doc.toString()).map(({ kind, start, end }) =>
      Decoration.mark({ class: `token-${kind}` }).range(start, end),
    ),
  ),
);

/** The model's editor. Its colours, errors and completions all come from the library's own lexer and parser. */
export class Editor {
  columns: string[] = [];
  private readonly view: EditorView;

  constructor(parent: Element, onChange: () => void) {
    const completions = ({ state, pos, explicit }: CompletionContext) => {
      const { from, options } = complete(state.doc.toString(), pos, { columns: this.columns });
      const invited = explicit || from < pos || /[=:]/.test(state.sliceDoc(pos - 1, pos));
      return invited ? { from, options: options.map((label) => ({ label })) } : null;
    };
    this.view = new EditorView({
      parent,
      extensions: [
        minimalSetup,
        highlighting,
        EditorView.lineWrapping,
        placeholder("y ~ d + f(x)"),
        autocompletion({ override: [completions], icons: false }),
        EditorView.contentAttributes.of({ "aria-label": "Model" }),
        EditorView.updateListener.of(({ docChanged }) => docChanged && onChange()),
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  set text(insert: string) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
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
