import { parseHTML } from "linkedom";

export const page: Document = parseHTML("<html></html>").document;
