// The plots where there is no page to draw on.
import { parseHTML } from "linkedom";
import { drawOn } from "./canvas.ts";

drawOn(parseHTML("<html></html>").document);

export * from "./index.ts";
