// Checks that static/vendor holds just what the pinned packages distribute. With --write, it makes that so.
import { copyFileSync, readFileSync } from "node:fs";

/** @type {Record<string, string>} */
const copies = {
  "static/vendor/uplot.js": "node_modules/uplot/dist/uPlot.esm.js",
  "static/vendor/uplot.css": "node_modules/uplot/dist/uPlot.min.css",
  "static/vendor/uplot-licence.txt": "node_modules/uplot/LICENSE",
};

for (const [copy, original] of Object.entries(copies)) {
  if (process.argv.includes("--write")) {
    copyFileSync(original, copy);
  } else if (!readFileSync(copy).equals(readFileSync(original))) {
    console.error(`${copy} differs from ${original}: npm run vendor copies it again`);
    process.exitCode = 1;
  }
}
