import type { Diagnostic } from "../index.ts";
import { Html } from "../plot/html.ts";
import { pageOf, resultsHtml } from "../plot/report.ts";
import type { Snapshot } from "../plot/snapshot.ts";
import { STYLE } from "../plot/style.ts";
import { Editor } from "./editor.ts";
import { EXAMPLES } from "./examples.ts";
import type { Answer, Export, Job, ReadingForm } from "./messages.ts";
import { offerPictures, save } from "./saving.ts";
import { comparisonHtml, errorsHtml, forPage } from "./views.ts";
import { currentWork, forgetFiles, keepFile, keptFile, linkTo, record, type Work } from "./work.ts";

/** Milliseconds without typing before a fit starts. */
const PAUSE = 250;
const [LARGEST_FILE, LARGEST_MODEL] = [200_000_000, 100_000];
const NOTHING = new Html("");

const element = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const [controls, exports] = [element<HTMLFormElement>("controls"), element<HTMLFieldSetElement>("exports")];
const [example, picker] = [element<HTMLSelectElement>("example"), element<HTMLInputElement>("file")];
const [comparing, link] = [element<HTMLInputElement>("compare"), element<HTMLInputElement>("link")];
const readingFields = [...controls.querySelectorAll<HTMLInputElement | HTMLSelectElement>("[name]")];

const fitter = new Worker("fitter.js", { type: "module" });
const editor = new Editor(element("editor"), () => change({ model: editor.text, isCarriedOver: false }));
/** The files of this visit, which the browser may have no room to keep. */
const files = new Map<string, File>();
let work: Work;
let source: { file: File; fileId: string; title: string } | undefined;
let [latest, timer] = [0, 0];
let shown: Snapshot | undefined;

function show(id: string, html: Html): void {
  element(id).innerHTML = html.text;
  offerPictures(element(id));
}

function say(id: "status" | "columns" | "notice", text: string): void {
  element(id).textContent = text;
}

function showErrors(diagnostics: readonly Diagnostic[]): void {
  editor.underline(diagnostics);
  show("errors", errorsHtml(diagnostics));
  if (diagnostics.length > 0) say("status", "");
}

function submit(): void {
  record(work);
  if (!source || !element("broken").hidden) return;
  const { model, reading = {}, comparePriors = false, isCarriedOver = false } = work;
  say("status", "Fitting…");
  fitter.postMessage({ id: latest, ...source, model, reading, comparePriors, isCarriedOver } satisfies Job);
}

function change(changes: Partial<Work>): void {
  work = { ...work, ...changes };
  latest++;
  exports.disabled = link.hidden = true;
  element("output").classList.add("stale");
  say("status", "");
  clearTimeout(timer);
  timer = window.setTimeout(submit, PAUSE);
}

function receive(answer: Answer): void {
  if ("columns" in answer) {
    editor.columns = answer.columns;
    const more = answer.columns.length > 40 ? ` and ${answer.columns.length - 40} more` : "";
    say("columns", `${source!.title}. Columns: ${answer.columns.slice(0, 40).join(", ")}${more}.`);
    showErrors([]);
    work.isCarriedOver = false;
    if (answer.firstModel === undefined) return;
    editor.open(answer.firstModel);
    change({ model: answer.firstModel });
  } else if ("progress" in answer) {
    say("status", `Fitting… ${Math.round(100 * answer.progress.fraction)}%`);
  } else if ("snapshot" in answer) {
    show("results", resultsHtml((shown = forPage(answer.snapshot))));
    show("comparison", NOTHING);
    element("output").classList.remove("stale");
    exports.disabled = false;
  } else if ("priors" in answer) {
    show("comparison", comparisonHtml(answer.priors));
  } else if ("saved" in answer) {
    save(answer.saved);
  } else if ("diagnostics" in answer) {
    if (answer.isUnread) say("columns", `${source!.title} could not be read.`);
    showErrors(answer.diagnostics);
  } else {
    say("status", work.model.trim() === "" ? "Now write a model." : "Fitted.");
  }
}

/** Makes the whole page show a piece of work. */
async function open(opened: Work): Promise<void> {
  [work, source, editor.columns] = [opened, undefined, []];
  example.value = opened.example ?? "";
  comparing.checked = opened.comparePriors ?? false;
  for (const field of readingFields) field.value = String(opened.reading?.[field.name as keyof ReadingForm] ?? "");
  editor.open(opened.model);
  for (const id of ["results", "comparison", "errors"]) show(id, NOTHING);
  change({});
  const own = EXAMPLES.find(({ title }) => title === opened.example);
  const file = own
    ? new File([own.data], "example.csv")
    : opened.file && (files.get(opened.file.key) ?? (await keptFile(opened.file.key)));
  if (work.file !== opened.file) return;
  if (!file)
    return say(
      "columns",
      opened.file ? `${opened.file.name} is no longer kept. Choose it again.` : "Choose or drop a file for this model.",
    );
  source = { file, fileId: opened.file?.key ?? own!.title, title: own ? `Data: ${own.credit}` : file.name };
  say("columns", source.title);
  change({});
}

/** Opens work in a new history entry, so that Back returns to the last. */
function start(next: Work): Promise<void> {
  record(work);
  record(next, true);
  say("notice", "");
  return open(next);
}

const workOf = ({ title, model }: (typeof EXAMPLES)[number]): Work => ({ example: title, model: model.trim() });

async function openFile(given: File): Promise<void> {
  const isModel = /\.plm$/i.test(given.name);
  if (given.size > (isModel ? LARGEST_MODEL : LARGEST_FILE))
    return say(
      "notice",
      `${given.name} was not opened. ${isModel ? "A model has at most 100 kB." : "The playground reads files of up to 200 MB. Use the command for this one."}`,
    );
  if (isModel) return start({ ...work, model: await given.text(), isCarriedOver: false });
  // A copy stays readable when the original is edited.
  const [key, file] = [new Date().toISOString(), new File([await given.arrayBuffer()], given.name)];
  files.clear();
  files.set(key, file);
  await start({ model: work.model, file: { key, name: file.name }, isCarriedOver: true });
  await keepFile(key, file).catch(() =>
    say("notice", "This browser could not keep the file, so a reload will lose it."),
  );
}

async function openFiles(given: File[]): Promise<void> {
  // A model that comes with its data is opened last, so that nothing takes its place.
  for (const file of given.toSorted((a, b) => Number(/\.plm$/i.test(a.name)) - Number(/\.plm$/i.test(b.name))))
    await openFile(file).catch(() => say("notice", `${file.name} could not be opened.`));
  picker.value = "";
}

function share(): void {
  [link.value, link.hidden] = [linkTo(work), false];
  link.select();
  const holds = `It holds the model${work.example ? " and the example's name" : ", and none of your data"}.`;
  say("notice", `Copy this link. ${holds}`);
}

const exportOf = (name: Export["name"]) => () => fitter.postMessage({ id: latest, name } satisfies Export);
const BUTTONS = {
  "save-model": () => save(new File([`${work.model.trim()}\n`], "model.plm")),
  "save-report": () => save(new File([pageOf(shown!)], "report.html")),
  "save-fit": exportOf("fit.json"),
  "save-predictions": exportOf("predictions.csv"),
  share,
  forget: () => void forgetFiles().then(() => say("notice", "This browser now keeps none of your files.")),
};

element("broken").hidden = true;
document.head.prepend(Object.assign(document.createElement("style"), { textContent: STYLE }));
example.append(...EXAMPLES.map(({ title }) => new Option(title)));
for (const [id, act] of Object.entries(BUTTONS)) element(id).addEventListener("click", act);
fitter.addEventListener(
  "message",
  ({ data }: MessageEvent<Answer & { id: number }>) => data.id === latest && receive(data),
);
fitter.addEventListener("error", () => {
  element("broken").hidden = false;
  say("status", "");
});
controls.addEventListener("submit", (event) => event.preventDefault());
controls.addEventListener("change", ({ target }) => {
  if (target === example) return void start(workOf(EXAMPLES[example.selectedIndex]));
  if (target === picker) return void openFiles([...picker.files!]);
  const chosen = [...new FormData(controls)].filter(([, value]) => value !== "");
  change({ reading: Object.fromEntries(chosen), comparePriors: comparing.checked });
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener(
  "drop",
  (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    void openFiles([...event.dataTransfer.files]);
  },
  { capture: true },
);
// Typing is recorded after a pause, which a reload may not wait for.
addEventListener("beforeunload", () => record(work));
const restore = () => void open(currentWork() ?? workOf(EXAMPLES[0]));
addEventListener("popstate", restore);
restore();
