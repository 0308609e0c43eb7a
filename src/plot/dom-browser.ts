export const page: Document = document;
