// Usage: assemble.mjs JCO_FOLDER < JSON list of [file, text]
// Converts modules from the text format, with the wasm-tools in jco. Where it cannot, FILE.error says why.
import fs from "node:fs";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { parse } = await import(pathToFileURL(`${process.argv[2]}/dist/wasm-tools.js`));
for (const [file, text] of await json(process.stdin)) {
    await parse(text).then(
        bytes => fs.writeFileSync(file, bytes),
        error => fs.writeFileSync(`${file}.error`, `${error}`),
    );
}
