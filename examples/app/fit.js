import { fit } from "halfline";

// A fit crosses back to the page as its saved form, and an error as its message.
addEventListener("message", async ({ data: { model, rows } }) => {
  try {
    // Options override the model's own settings, so a user's text cannot ask for an endless run.
    postMessage({ saved: JSON.stringify(await fit(model, rows, { chains: 4, draws: 1000, warmup: 50, thin: 1 })) });
  } catch (error) {
    postMessage({ error: error.message });
  }
});
