// Usage: invoke.mjs EXPORT MODULE.wasm NUMBER, as graft-wasm --invoke for a module without imports.
import fs from "node:fs";

const [name, file, number] = process.argv.slice(2);
const { instance } = await WebAssembly.instantiate(fs.readFileSync(file));
console.log(`${instance.exports[name](Number(number))}`);
