// The `.dice` files in examples/ and its cookbook, which Vite bundles into the site as text.
const files = import.meta.glob<string>(["../../*.dice", "../../cookbook/*.dice"], {
  query: "?raw",
  import: "default",
  eager: true,
});

export interface Example {
  /** The file's path, relative to examples/. */
  path: string;
  text: string;
  title: string;
  about: string;
}

/** All the examples, by title. Each file starts with the comment "Title: a sentence about it." */
export const EXAMPLES: Example[] = Object.entries(files)
  .map(([path, text]) => {
    const comment = (text.match(/^(# .*\n)+/)?.[0] ?? "")
      .replaceAll(/^# |\n/gm, " ")
      .replaceAll(/ +/g, " ");
    const [, title = path, about = " "] = comment.trim().match(/^([^:]+): (.*?[.?])( |$)/) ?? [];
    return {
      path: path.replace("../../", ""),
      text,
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
