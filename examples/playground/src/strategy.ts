// The tools above the tables of best play: all rows, grouping by names, and a search.
import { byId, make, onChange } from "./dom.ts";
import type { Grouping, Results } from "./protocol.ts";

export class StrategyTools {
  private query = byId<HTMLInputElement>("position");
  private allRows = byId<HTMLInputElement>("all-rows");
  private names = byId("names");

  constructor(regroup: (grouping: Grouping) => void) {
    const changed = () => {
      const ticked = this.names.querySelectorAll<HTMLInputElement>(":checked");
      regroup({ show: [...ticked].map(({ value }) => value), allRows: this.allRows.checked });
    };
    this.allRows.onchange = this.names.onchange = changed;
    this.query.oninput = () => {
      this.search();
      if (this.allRows.checked) return;
      this.allRows.checked = true; // the position may be in a row that has been left out
      changed();
    };
  }

  clear(): void {
    this.query.value = "";
  }

  show(results: Results | undefined, { show, allRows }: Grouping): void {
    byId("strategy-tools").hidden = !results?.strategy;
    this.allRows.checked = allRows;
    this.listNames((results?.names ?? []).join(" "));
    for (const box of this.names.querySelectorAll("input")) box.checked = show.includes(box.value);
  }

  private listNames = onChange((names: string) => {
    const boxFor = (value: string) =>
      make("label", {}, make("input", { type: "checkbox", value }), ` ${value}`);
    this.names.replaceChildren(...(names ? ["Group by", ...names.split(" ").map(boxFor)] : []));
  });

  /**
   * Hides the rows that do not fit the query, which is a list of values with commas between them.
   * Exact matches are preferred to partial ones.
   */
  search(): void {
    const wanted = this.query.value.toLowerCase().split(",").map(tidy).filter(Boolean);
    const rows = [...byId("strategy").querySelectorAll<HTMLTableRowElement>("tbody tr")];
    const fitting = (fits: (cell: string, value: string) => boolean) =>
      rows.filter((row) => {
        const cells = [...row.cells].slice(1).map((cell) => tidy(cell.textContent.toLowerCase()));
        // Each value uses up a cell, so that "3, 3" needs two of them.
        return wanted.every((value) => {
          const at = cells.findIndex((cell) => fits(cell, value));
          return at >= 0 && cells.splice(at, 1);
        });
      });
    const exact = fitting(isOrCovers);
    const loose = (cell: string, value: string) => isOrCovers(cell, value) || has(cell, value);
    const found = new Set(exact.length ? exact : fitting(loose));
    for (const row of rows) row.hidden = !found.has(row);
    const none = "No row fits. Positions with one option, or that best play avoids, are not listed.";
    const count = found.size ? `Rows that fit: ${found.size}` : none;
    byId("found").textContent = wanted.length ? count : "";
  }
}

function tidy(text: string): string {
  return text.replace(/[\s,"]+/g, " ").trim();
}

/** Whether the cell is the value, or is a run such as "2 to 19" that has the value in it. */
function isOrCovers(cell: string, value: string): boolean {
  const [, low, high] = cell.match(/^(\S+) to (\S+)$/) ?? [];
  return cell === value || (Number(low) <= Number(value) && Number(value) <= Number(high));
}

function has(cell: string, words: string): boolean {
  return ` ${cell} `.includes(` ${words} `);
}
