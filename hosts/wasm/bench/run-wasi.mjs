// Runs a WASI program under node: node run-wasi.mjs [--dir HOST::GUEST]... MODULE.wasm [ARGUMENT]...
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const preopens = {};
while (args[0] === "--dir") {
    const [host, guest] = args.splice(0, 2)[1].split("::");
    preopens[guest] = host;
}
const wasi = new WASI({ version: "preview1", args, preopens, returnOnExit: true });
const module = new WebAssembly.Module(readFileSync(args[0]));
process.exit(wasi.start(new WebAssembly.Instance(module, wasi.getImportObject())));
