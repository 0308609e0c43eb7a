// Each entry of the tab's history holds a piece of work, so that reload, Back and Forward all bring theirs back.
import { clear, createStore, delMany, get, keys, set } from "idb-keyval";
import type { ReadingForm } from "./messages.ts";

export interface Work {
  model: string;
  /** An example's title, or the key and name of the user's file. A link to a model may have neither. */
  example?: string;
  file?: { key: string; name: string };
  reading?: ReadingForm;
  comparePriors?: boolean;
  /** Whether the model was written for another file, and has not been tried on this one. */
  isCarriedOver?: boolean;
}

const KEPT_FILES = 3;
const store = createStore("halfline", "files");

/** The work in a link, or else that of this history entry. */
export function currentWork(): Work | undefined {
  const link = new URLSearchParams(location.hash.slice(1));
  const model = link.get("model");
  return model === null
    ? ((history.state as Work | null) ?? undefined)
    : { model, example: link.get("example") ?? undefined };
}

export function record(work: Work, isNewEntry = false): void {
  history[isNewEntry ? "pushState" : "replaceState"](work, "", location.pathname);
}

/** It follows the #, which a browser does not send to the server. */
export function linkTo({ model, example }: Work): string {
  return new URL(`#${new URLSearchParams({ model, ...(example && { example }) }).toString()}`, location.href).href;
}

/** Keys sort by time, so the oldest files are dropped. */
export async function keepFile(key: string, file: File): Promise<void> {
  await set(key, file, store);
  await delMany((await keys(store)).slice(0, -KEPT_FILES), store);
}

export const keptFile = (key: string) => get<File>(key, store).catch(() => undefined);

export const forgetFiles = () => clear(store);
