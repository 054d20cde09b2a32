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

/** Returns a fraction such as "22/7" as a decimal with six significant digits. */
function decimalOf(fraction: string): string {
  // Either part may be too long for a JavaScript number, so its size is taken separately.
  const [[top, topSize], [bottom, bottomSize]] = fraction
    .split("/")
    .map((digits) => [Number(`0.${digits}`), digits.length]);
  const [digits, exponent] = (top / bottom).toExponential(5).split("e");
  const power = Number(exponent) + topSize - bottomSize;
  return Math.abs(power) < 7 ? String(Number(`${digits}e${power}`)) : `${digits}e${power}`;
}

/**
 * Returns a button that shows a long fraction as a decimal, and unfolds when it is clicked. The
 * caller's split puts fractions at odd indexes, and any other text is returned unchanged.
 */
function folded(text: string, index: number): Node | string {
  if (index % 2 === 0 || text.length <= LONGEST_FRACTION) return text;
  const button = make(
    "button",
    { className: "fraction", title: "Show the exact fraction", value: text },
    `${decimalOf(text)}…`,
  );
  button.onclick = () => button.replaceWith(make("span", { className: "unfolded" }, text));
  return button;
}

/** Returns the tables as they are shown, as text with tabs between the cells. */
export function tablesIn(...parents: HTMLElement[]): string {
  const textOf = (cell: Element) => {
    const text = [...cell.childNodes]
      .map((node) => (node instanceof HTMLButtonElement ? node.value : node.textContent))
      .join("");
    // A spreadsheet would run such a label as a formula.
    return /^\s*([=+@]|-(?![\d./]+$))/.test(text.normalize("NFKC")) ? `'${text}` : text;
  };
  const parts = parents.flatMap((parent) => [
    ...parent.querySelectorAll("h2, h3, table, section > p:not(.sideways)"),
  ]);
  const lines = parts.map((part) => {
    if (!(part instanceof HTMLTableElement))
      return part.matches("p") ? part.textContent : `\n${textOf(part)}`;
    const shown = [...part.rows].filter((row) => !row.hidden);
    return shown.map((row) => [...row.cells].map(textOf).join("\t")).join("\n");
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
