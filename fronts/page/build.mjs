// Bundles the page into ./bundle, with the packages in ./node_modules. Given OUT MODULE NOTICES, it
// writes the static page to the folder OUT instead: the same bundle, and the module that answers it.

import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const require = createRequire(resolve("package.json"));
const { build } = require("esbuild");
const { po } = await import(pathToFileURL(require.resolve("gettext-parser")));
const source = (name) => fileURLToPath(new URL(`src/${name}`, import.meta.url));
const [outdir = "bundle", moduleFolder, moduleNotices] = process.argv.slice(2);
const output = (name) => join(outdir, name);
const common = {
  outdir,
  bundle: true,
  minify: true,
  charset: "utf8",
  target: "es2022",
  logLevel: "warning",
};

const code = readdirSync(source(""), { recursive: true })
  .filter((name) => /\.tsx?$/.test(name))
  .map((name) => readFileSync(source(name), "utf8"))
  .join("");

/** Most of a catalogue is the library's. The page gets the entries whose English is in its code. */
function loadCatalogue({ path }) {
  const entries = Object.values(po.parse(readFileSync(path)).translations[""])
    .map(({ msgid, msgstr }) => [msgid, msgstr[0]])
    .filter(([english, other]) => english && other && code.includes(JSON.stringify(english)));
  return { contents: JSON.stringify(Object.fromEntries(entries)), loader: "json" };
}

if (moduleFolder) rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  ...common,
  entryPoints: { page: source("main.tsx"), index: source("index.html"), icon: source("icon.svg") },
  loader: { ".html": "copy", ".svg": "copy" },
  plugins: [{ name: "gettext", setup: ({ onLoad }) => onLoad({ filter: /\.po$/ }, loadCatalogue) }],
  nodePaths: [resolve("node_modules")],
  banner: { js: "/*! The licences of the libraries in this bundle are in licenses.txt. */" },
  metafile: true,
});

const packageOf = (path) => path.match(/node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? [];
const notices = [...new Set(Object.keys(metafile.inputs).flatMap(packageOf))].sort().map((name) => {
  const folder = join("node_modules", name);
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join(folder, file), "utf8")}`;
});
if (moduleNotices) notices.unshift(readFileSync(moduleNotices, "utf8"));
writeFileSync(output("licenses.txt"), notices.join("\n\n"));

/** A static host sends no headers of ours. The hub redirects to storage hosts that may change. */
const POLICY =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; " +
  "connect-src 'self' https: http://127.0.0.1:* http://localhost:*; base-uri 'none'; " +
  "form-action 'none'";

async function makeStatic() {
  copyFileSync(join(moduleFolder, "kvgauge.wasm"), output("kvgauge.wasm"));
  await build({
    ...common,
    entryPoints: [source("workers/worker.ts")],
    alias: { "page-module": join(moduleFolder, "kvgauge.mjs") },
    define: { "import.meta.url": "self.location.href" },
  });

  // The licences are fetched only when they are opened.
  const files = readdirSync(outdir)
    .filter((name) => name !== "licenses.txt")
    .sort();
  const hash = createHash("sha256");
  for (const name of files) hash.update(readFileSync(output(name)));
  const release = hash.digest("hex").slice(0, 12);
  const addressOf = (name) => `${name}?${release}`;

  const head = [
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
    "<!-- A mirror's address may stand here. With none, the page asks no other host. -->",
    `<meta name="kvgauge-hub" content="https://huggingface.co">`,
    `<meta name="kvgauge-module" content="${addressOf("kvgauge.wasm")}">`,
    `<meta name="kvgauge-worker" content="${addressOf("worker.js")}">`,
  ];
  const index = readFileSync(output("index.html"), "utf8")
    .replace(/(?<=(?:src|href)=")[\w.]+(?=")/g, addressOf)
    .replace("<title>", `${head.join("\n    ")}\n    <title>`);
  writeFileSync(output("index.html"), index);

  const kept = files.filter((name) => name !== "index.html").map(addressOf);
  await build({
    ...common,
    entryPoints: [source("workers/offline.ts")],
    define: { RELEASE: JSON.stringify(release), FILES: JSON.stringify(kept) },
  });
}

if (moduleFolder) await makeStatic();
