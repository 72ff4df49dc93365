#!/bin/bash
# Only memory that is likely to be filled asks for huge pages.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_huge_pages
cat >"$work/grow.lua" <<'END'
local make, kept, marked, size = load("return " .. arg[2]), {}, 0
for i = 1, tonumber(arg[1]) do kept[i // 100] = { kept[i // 100], make() } end
for line in io.lines "/proc/self/smaps" do
  size = line:match "^Size: +(%d+)" or size
  if line:find "^VmFlags:.* hg" then marked = marked + size end
end
print(marked // 1024)
END

# marks NAME LEAST MOST COUNT VALUE: so many MB are marked once the program keeps so many of that.
marks() {
    local marked
    marked=$("$lua" -l graft "$work/grow.lua" "$4" "$5")
    check "$1: $marked MB" [ $((${marked:--1} >= $2 && marked <= $3)) = 1 ]
}

marks "a small heap has none" 0 0 5000 '{}'
marks "nor has one that only turns over" 0 0 5000 '#{ {}, {}, {}, {}, {}, {}, {}, {}, ("x"):rep(9000) }'
marks "most of 40 MB of small tables is marked" 28 60 200000 '{}'
marks "large blocks make no room for more" 0 0 500 '("x"):rep(60000)'
marks "a string of 6 MB is marked" 6 20 1 '("x"):rep(6 << 20)'
CLOCK_STEP_US=4000 marks "nothing is while huge pages come slowly" 0 0 200000 '{}'
finish
