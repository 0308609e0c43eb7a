import { type Diagnostic, HalflineError, parse } from "../index.ts";
import { Html } from "../plot/html.ts";
import { report, resultsHtml } from "../plot/report.ts";
import { STYLE } from "../plot/style.ts";
import { Editor } from "./editor.ts";
import { EXAMPLES } from "./examples.ts";
import type { Answer, Job, Snapshot } from "./messages.ts";
import { comparisonHtml, errorsHtml, plottable } from "./views.ts";

/** Milliseconds without typing before a fit starts. */
const PAUSE = 250;
const NOTHING = new Html("");

const element = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const show = (id: string, html: Html) => (element(id).innerHTML = html.text);
const controls = element<HTMLFormElement>("controls");
const [example, picker] = [element<HTMLSelectElement>("example"), element<HTMLInputElement>("file")];
const [comparing, download] = [element<HTMLInputElement>("compare"), element<HTMLButtonElement>("download")];

const fitter = new Worker("fitter.js", { type: "module" });
const editor = new Editor(element("editor"), refit);
let source = { file: new File([], ""), fileId: 0, title: "" };
let [latest, timer] = [0, 0];
let shown: Snapshot | undefined;

function setStatus(text: string): void {
  element("status").textContent = text;
}

function showErrors(diagnostics: readonly Diagnostic[]): void {
  editor.underline(diagnostics);
  show("errors", errorsHtml(diagnostics));
  if (diagnostics.length > 0) setStatus("");
}

function submit(): void {
  const chosen = [...new FormData(controls)].filter(([, value]) => value !== "");
  const job: Job = {
    id: latest,
    model: editor.text,
    ...source,
    reading: Object.fromEntries(chosen) as unknown as Job["reading"],
    comparePriors: comparing.checked,
  };
  try {
    if (job.model.trim() !== "") parse(job.model);
    setStatus("Fitting…");
  } catch (error) {
    if (!(error instanceof HalflineError)) throw error;
    showErrors(error.diagnostics);
  }
  fitter.postMessage(job);
}

function refit(): void {
  latest++;
  download.disabled = true;
  element("output").classList.add("stale");
  clearTimeout(timer);
  timer = window.setTimeout(submit, PAUSE);
}

function receive(answer: Answer): void {
  if ("columns" in answer) {
    editor.columns = answer.columns;
    element("columns").textContent = `${source.title}. Columns: ${answer.columns.slice(0, 40).join(", ")}.`;
    showErrors([]);
  } else if ("progress" in answer) {
    setStatus(`Fitting… ${Math.round(100 * answer.progress.fraction)}%`);
  } else if ("snapshot" in answer) {
    show("results", resultsHtml(plottable((shown = answer.snapshot))));
    show("comparison", NOTHING);
    element("output").classList.remove("stale");
    download.disabled = false;
  } else if ("priors" in answer) {
    show("comparison", comparisonHtml(answer.priors));
  } else if ("diagnostics" in answer) {
    showErrors(answer.diagnostics);
  } else {
    setStatus(editor.text.trim() === "" ? "Now write a model." : "Fitted.");
  }
}

function openFile(file: File, title: string, model: string): void {
  source = { file, title, fileId: source.fileId + 1 };
  editor.text = model;
  refit();
}

function openExample(): void {
  const { data, credit, model } = EXAMPLES[example.selectedIndex];
  picker.value = "";
  openFile(new File([data], "example.csv"), `Data: ${credit}`, model.trim());
}

function openOwn(file: File | undefined): void {
  if (!file) return;
  // An example's model is of no use with other data, and one that the user wrote may be.
  const isExample = EXAMPLES.some(({ model }) => model.trim() === editor.text);
  example.selectedIndex = -1;
  show("results", NOTHING);
  show("comparison", NOTHING);
  openFile(file, file.name, isExample ? "" : editor.text);
}

function saveReport(): void {
  const href = URL.createObjectURL(new Blob([report(plottable(shown!))], { type: "text/html" }));
  Object.assign(document.createElement("a"), { href, download: "report.html" }).click();
  URL.revokeObjectURL(href);
}

document.head.prepend(Object.assign(document.createElement("style"), { textContent: STYLE }));
example.append(...EXAMPLES.map(({ title }) => new Option(title)));
fitter.addEventListener(
  "message",
  ({ data }: MessageEvent<Answer & { id: number }>) => data.id === latest && receive(data),
);
fitter.addEventListener("error", () =>
  setStatus("The page could not start its worker. Serve it over HTTP, and not from a file."),
);
controls.addEventListener("submit", (event) => event.preventDefault());
controls.addEventListener("change", ({ target }) =>
  target === example ? openExample() : target === picker ? openOwn(picker.files?.[0]) : refit(),
);
download.addEventListener("click", saveReport);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener(
  "drop",
  (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    openOwn(event.dataTransfer.files[0]);
  },
  { capture: true },
);
openExample();
