wasm_summary=no
