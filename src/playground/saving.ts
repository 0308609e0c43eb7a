export function save(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  URL.revokeObjectURL(href);
}

/** Gives each picture a button that saves it. */
export function offerPictures(parent: Element): void {
  for (const svg of parent.querySelectorAll("figure > svg")) {
    const title = svg.getAttribute("aria-label")!;
    const button = Object.assign(document.createElement("button"), {
      textContent: "Save as SVG",
      ariaLabel: `Save as SVG: ${title}`,
    });
    const name = `${title.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}.svg`;
    button.addEventListener("click", () => save(new File([new XMLSerializer().serializeToString(svg)], name)));
    svg.parentElement!.append(button);
  }
}
