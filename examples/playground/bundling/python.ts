// A Vite plugin that puts Pyodide, and wheels of oddsmith and lark, into the folder python/ of the
// site. src/worker.ts loads them from there.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Plugin } from "vite";

const HERE = join(import.meta.dirname, "..");
export const PROJECT = join(HERE, "..", "..");
const PYODIDE = [
  "pyodide.mjs",
  "pyodide.asm.mjs",
  "pyodide.asm.wasm",
  "pyodide-lock.json",
  "python_stdlib.zip",
];

/**
 * Builds the wheels, and returns their contents by file name. They are built from a copy of the
 * project, because pip leaves files behind in the folder that it builds.
 */
function wheels(): Map<string, Buffer> {
  const copy = mkdtempSync(join(tmpdir(), "oddsmith-"));
  const built = join(copy, "wheels");
  try {
    for (const name of ["pyproject.toml", "README.md", "src", "grammars"]) {
      cpSync(join(PROJECT, name), join(copy, name), { recursive: true });
    }
    const command = process.env.PYTHON ?? "python3";
    execFileSync(command, ["-m", "pip", "wheel", "-q", "-w", built, copy], { stdio: "inherit" });
    return new Map(readdirSync(built).map((name) => [name, readFileSync(join(built, name))]));
  } finally {
    rmSync(copy, { recursive: true });
  }
}

export function python(): Plugin {
  return {
    name: "python",
    generateBundle() {
      const files = wheels();
      files.set("wheels.json", Buffer.from(JSON.stringify([...files.keys()])));
      for (const name of PYODIDE) {
        files.set(name, readFileSync(join(HERE, "node_modules", "pyodide", name)));
      }
      for (const [name, source] of files) {
        this.emitFile({ type: "asset", fileName: `python/${name}`, source });
      }
    },
  };
}
