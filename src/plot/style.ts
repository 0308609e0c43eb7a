/** Shared by the report and the playground. */
export const STYLE = `
:root { color-scheme: light; color: #1d2939; background: #fff; font: 16px/1.5 system-ui, sans-serif; }
* { box-sizing: border-box; }
body { margin: 0; }
main.report { max-width: 60rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; }
h1 { font-size: 1.6rem; line-height: 1.2; margin: 0 0 0.75rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 2rem 0 0.5rem; padding-bottom: 0.25rem; border-bottom: 1px solid #e4e7ec; }
p { margin: 0.5rem 0; max-width: 46rem; overflow-wrap: anywhere; }
pre, code { font-family: ui-monospace, Menlo, Consolas, monospace; font-size: 0.9rem; }
pre { margin: 0.5rem 0; padding: 0.75rem 1rem; background: #f5f7fa; border-radius: 6px; white-space: pre-wrap; overflow-wrap: anywhere; }
.warning { max-width: none; padding: 0.6rem 0.9rem; background: #fffaeb; border-left: 4px solid #dc8b00; }
.note, figcaption { color: #475467; font-size: 0.875rem; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 20rem), 1fr)); gap: 1.25rem 2rem; margin-top: 1rem; }
figure { margin: 0; overflow-wrap: anywhere; }
figure svg { width: 100%; height: auto; }
figcaption { margin-top: 0.5rem; }
.table { container-type: inline-size; margin: 0.75rem 0; }
table { border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 0.7rem; text-align: left; vertical-align: top; border-bottom: 1px solid #eaecf0; }
th:first-child { padding-left: 0; min-width: 6rem; overflow-wrap: anywhere; }
tbody th { font-weight: 500; }
thead th { color: #475467; font-weight: 600; }
.numbers td, .numbers thead th + th { text-align: right; white-space: nowrap; }
.words td { overflow-wrap: anywhere; }
.words td:last-child { min-width: 5.5rem; }
@container (max-width: 38rem) {
  .numbers, .numbers thead, .numbers tbody { display: block; font-size: 0.85rem; }
  .numbers tr { display: flex; flex-wrap: wrap; border-bottom: 1px solid #eaecf0; }
  .numbers tr > * { flex: 1 1 0; padding: 0.15rem 0.25rem; border: 0; }
  .numbers tr > :first-child { flex-basis: 100%; padding-left: 0; }
  .numbers thead th + th { white-space: normal; }
}
@media print {
  :root { font-size: 10.5pt; }
  main.report { padding: 0; }
  .figures { grid-template-columns: 1fr 1fr; }
  figure, tr, .warning { break-inside: avoid; }
  h2 { break-after: avoid; }
}`;
