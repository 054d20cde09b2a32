// Small helpers for building elements, downloading and copying, which stand in for a framework.
export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Creates an element. Strings among the children become text, never markup. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Replaces the label of a button for two seconds, to confirm what it has done. */
export function confirmOn(button: HTMLElement, text: string): void {
  const label = (button.dataset.label ??= button.textContent ?? "");
  button.style.minWidth = `${button.offsetWidth}px`;
  button.textContent = text;
  clearTimeout(Number(button.dataset.timer));
  button.dataset.timer = String(window.setTimeout(() => (button.textContent = label), 2000));
}

/** Copies the text. If the browser refuses, a dialog shows it selected, to be copied by hand. */
export async function copy(text: string, button: HTMLElement): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    confirmOn(button, "Copied");
  } catch {
    const area = byId<HTMLTextAreaElement>("to-copy");
    area.value = text;
    byId<HTMLDialogElement>("copier").showModal();
    area.select();
  }
}

/** Returns a function that calls `draw` only if its arguments differ from the previous call. */
export function onChange<Inputs extends unknown[]>(draw: (...inputs: Inputs) => void) {
  let last: Inputs | undefined;
  return (...inputs: Inputs) => {
    const before = last;
    last = inputs;
    if (!before || inputs.some((input, i) => input !== before[i])) draw(...inputs);
  };
}
