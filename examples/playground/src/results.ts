// Shows the library's HTML tables and charts, and adapts them for a screen.
import { byId, make } from "./dom.ts";

/** A fraction with more characters than this is folded, so that its column stays narrow. */
const LONGEST_FRACTION = 24;

/**
 * Puts the library's HTML into the element, and adds tooltips, folded fractions and scroll hints.
 * This is the only place that inserts markup. The library has escaped the program's text in it.
 */
export function fill(parent: HTMLElement, html: string): void {
  parent.innerHTML = html;
  byId("tip").textContent = "";
  for (const title of parent.querySelectorAll("rect > title")) {
    title.parentElement?.setAttribute("data-tip", title.textContent);
    title.remove();
  }
  for (const cell of parent.querySelectorAll<HTMLElement>("td, p")) {
    if (!cell.childElementCount)
      cell.replaceChildren(...cell.textContent.split(/(\d+\/\d+)/).map(folded));
  }
  for (const scroller of parent.querySelectorAll<HTMLElement>(".scroll")) {
    scroller.tabIndex = 0;
    if (scroller.scrollWidth > scroller.clientWidth + 1) {
      scroller.classList.add("wide");
      scroller.before(make("p", { className: "sideways" }, "Scroll sideways for more →"));
    }
  }
}

/**
 * Returns a button with the first digits of a long fraction, which unfolds when it is clicked.
 * The caller's split puts fractions at odd indexes, and any other text is returned unchanged.
 */
function folded(text: string, index: number): Node | string {
  if (index % 2 === 0 || text.length <= LONGEST_FRACTION) return text;
  const brief = text.replace(/(\d{6})\d{2,}/g, "$1…");
  const button = make(
    "button",
    { className: "fraction", title: "Show every digit", value: text },
    brief,
  );
  button.onclick = () => button.replaceWith(make("span", { className: "unfolded" }, text));
  return button;
}

/** Returns the tables as they are shown, as text with tabs between the cells. */
export function tablesIn(...parents: HTMLElement[]): string {
  const textOf = (cell: Element) => {
    const text = cell.querySelector("button")?.value ?? cell.textContent;
    // A spreadsheet would run such a label as a formula.
    return /^\s*([=+@]|-(?![\d./]+$))/.test(text.normalize("NFKC")) ? `'${text}` : text;
  };
  const parts = parents.flatMap((parent) => [
    ...parent.querySelectorAll("h2, h3, table, section > p:not(.sideways)"),
  ]);
  const lines = parts.map((part) => {
    if (!(part instanceof HTMLTableElement))
      return part.matches("p") ? part.textContent : `\n${textOf(part)}`;
    return [...part.rows].map((row) => [...row.cells].map(textOf).join("\t")).join("\n");
  });
  return `${lines.join("\n").replace(/^\n/, "")}\n`;
}

/** Shows a chart's values under the mouse, or where it is touched. */
export function showTips(): void {
  const tip = byId("tip");
  const point = ({ target, clientX, clientY }: PointerEvent) => {
    tip.textContent = target instanceof SVGElement ? (target.dataset.tip ?? "") : "";
    const above = clientY - tip.offsetHeight - 16;
    tip.style.left = `${Math.max(Math.min(clientX + 12, innerWidth - tip.offsetWidth - 6), 0)}px`;
    tip.style.top = `${above > 0 ? above : clientY + 24}px`;
  };
  addEventListener("pointermove", point);
  addEventListener("pointerdown", point);
  addEventListener("scroll", () => (tip.textContent = ""), true);
}
