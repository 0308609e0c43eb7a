import { load } from "halfline";
import { plotCurve } from "halfline/plot";

// Made-up rows, standing in for an app's own.
const rows = Array.from({ length: 300 }, (_, i) => {
  const [price, promotion] = [5 + i / 20, i % 3 === 0];
  return { price, promotion, sales: 100 / (1 + Math.exp(price - 12)) + 8 * promotion + 10 * (Math.random() - 0.5) };
});

const form = document.querySelector("form");
const status = document.querySelector("pre");
const worker = new Worker(new URL("./fit.js", import.meta.url), { type: "module" });

worker.addEventListener("message", ({ data: { saved, error } }) => {
  status.textContent = error ?? "";
  if (error) return;
  const result = load(saved);
  const { parameters, coefficients, curves } = result.summary();
  status.textContent = coefficients.map((name) => `${name}: ${parameters[name].mean.toFixed(1)}`).join("\n");
  document.querySelector("#plot").innerHTML = Object.keys(curves)
    .map((label) => plotCurve(result, label, { data: rows }))
    .join("");
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  worker.postMessage({ model: form.model.value, rows });
});
form.requestSubmit();
