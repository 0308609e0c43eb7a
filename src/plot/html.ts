/** Text that is already HTML. Anything else is escaped on its way into a page. */
export class Html {
  constructor(readonly text: string) {}
}

export type Content = Html | string | number | false | undefined | readonly Content[];

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

function write(content: Content): string {
  if (content instanceof Html) return content.text;
  if (typeof content === "object") return content.map(write).join("");
  return content === false || content === undefined
    ? ""
    : String(content).replace(/[&<>"']/g, (character) => ESCAPES[character]);
}

export function markup(parts: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(parts.map((part, i) => part + write(contents[i])).join(""));
}

export function figure(svg: string, caption: Content): Html {
  return markup`<figure>${new Html(svg)}${caption && markup`<figcaption>${caption}</figcaption>`}</figure>`;
}

export const section = (title: string, ...contents: Content[]) =>
  markup`<section><h2>${title}</h2>${contents}</section>`;
export const figures = (contents: Content) => markup`<div class="figures">${contents}</div>`;
export const note = (text: string) => markup`<p class="note">${text}</p>`;

/** A long name breaks at its brackets and operators before it breaks inside a word. */
const breakable = (name: Content) =>
  typeof name === "string"
    ? name.split(/(?=[[*])|(?<=[,_]|[)\]]\.)/).map((part, i) => markup`${i > 0 && new Html("<wbr>")}${part}`)
    : name;

/** The first column names the rows. `kind` is "numbers" or "words". */
export function table(kind: string, header: readonly string[], rows: readonly (readonly Content[])[]): Html {
  const body = rows.map(
    ([name, ...cells]) =>
      markup`<tr><th scope="row">${breakable(name)}</th>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>`,
  );
  const head = header.map((name) => markup`<th scope="col">${name}</th>`);
  return markup`<div class="table"><table class="${kind}"><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}
