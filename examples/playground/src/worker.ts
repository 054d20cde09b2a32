// A web worker that runs the library on Pyodide, so that the page never blocks.
// It loads Python and the wheels, and then passes each request to bridge.py.
import type { loadPyodide } from "pyodide";
import bridge from "./bridge.py?raw";
import { FILES } from "./examples.ts";
import type { FromWorker, ToWorker } from "./protocol.ts";

type Tell = (text: string, rows: number) => void;
let answer: (request: string, tell: Tell) => string;

const say = (message: FromWorker) => postMessage(message);
const tell: Tell = (text, rows) => say({ progress: { text, rows } });

// Pyodide waits for ever if one of its downloads fails, so each is watched to its end here.
const plainFetch = fetch;
self.fetch = async (...request) => {
  try {
    const response = await plainFetch(...request);
    if (!response.ok || !response.body) throw new Error(`${response.url}: ${response.status}`);
    const watched = new TransformStream({
      transform(chunk, stream) {
        say({ loading: true });
        stream.enqueue(chunk);
      },
    });
    const body = await new Response(response.body.pipeThrough(watched)).blob();
    return new Response(body, { headers: response.headers });
  } catch (error) {
    say({ failure: String(error) });
    throw error;
  }
};

/** Loads Python, the library and the examples, and then tells the page that it is ready. */
async function start(home: string): Promise<void> {
  const module: { loadPyodide: typeof loadPyodide } = await import(
    /* @vite-ignore */ `${home}pyodide.mjs`
  );
  const python = await module.loadPyodide({ indexURL: home });
  const wheels: string[] = await (await fetch(`${home}wheels.json`)).json();
  const extractDir: string = python.runPython("import site; site.getsitepackages()[0]");
  for (const wheel of wheels) {
    python.unpackArchive(await (await fetch(home + wheel)).arrayBuffer(), "zip", { extractDir });
  }
  python.runPython(bridge);
  answer = python.globals.get("answer");
  // A program may `use` a file of the cookbook with or without the name of its folder.
  const files = FILES.flatMap(({ path, text }) => [
    [path, text],
    [path.replace("cookbook/", ""), text],
  ]);
  say({
    ready: JSON.parse(python.globals.get("start")(JSON.stringify(Object.fromEntries(files)))),
  });
}

onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  try {
    if ("home" in data) await start(data.home);
    else say({ answer: answer(JSON.stringify(data), tell) });
  } catch (error) {
    say({ failure: String(error) });
  }
};
