// The programs and spreadsheets in examples/, which Vite bundles into the site as text.
import type { DataFile } from "./protocol.ts";

const bundled = import.meta.glob<string>(
  ["../../*.dice", "../../cookbook/*.dice", "../../skirmish/*.{dice,csv}"],
  { query: "?raw", import: "default", eager: true },
);

/** The text of each file, by its path relative to examples/. */
export const FILES = Object.entries(bundled).map(([path, text]) => ({
  path: path.replace("../../", ""),
  text,
}));

export interface Example {
  /** The file's path, relative to examples/. */
  path: string;
  text: string;
  /** The spreadsheets that are in the example's folder. */
  data: DataFile[];
  title: string;
  about: string;
}

function dataBeside(example: string): DataFile[] {
  const folder = example.replace(/[^/]*$/, "");
  return FILES.filter(({ path }) => path.startsWith(folder))
    .map(({ path, text }) => ({ name: path.slice(folder.length), text }))
    .filter(({ name }) => /^[^/]*\.csv$/.test(name));
}

/** All the examples, by title. Each file starts with the comment "Title: a sentence about it." */
export const EXAMPLES: Example[] = FILES.filter(({ path }) => path.endsWith(".dice"))
  .map(({ path, text }) => {
    const comment = (text.match(/^(# .*\n)+/)?.[0] ?? "")
      .replaceAll(/^# |\n/gm, " ")
      .replaceAll(/ +/g, " ");
    const [, title = path, about = " "] = comment.trim().match(/^([^:]+): (.*?[.?])( |$)/) ?? [];
    return {
      path,
      text,
      data: dataBeside(path),
      title,
      about: about[0].toUpperCase() + about.slice(1).replaceAll("`", ""),
    };
  })
  .sort((a, b) => a.title.localeCompare(b.title));

/** The program that is shown on a first visit. */
export const FIRST = `# Change anything, and the odds follow.
let bonus = 2

table "Which roll is better?" at least
"three dice": 3d6 + bonus
"best three of four": 4d6kh3 + bonus
`;
