// Writes out the cell libraries that Yosys's package keeps in a script: node unpack-yosys.mjs PACKAGE FOLDER
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [from, to] = process.argv.slice(2);
const { filesystem } = await import(pathToFileURL(join(from, "gen/resources-yosys.js")));
mkdirSync(to, { recursive: true });
for (const [name, contents] of Object.entries(filesystem.share)) {
    if (typeof contents === "string") writeFileSync(join(to, name), contents);
}
