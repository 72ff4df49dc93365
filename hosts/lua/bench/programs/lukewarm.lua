-- Programs in which little code ever repays compiling. Usage: lukewarm.lua dropped|loops|leaves|script
local programs = {}

-- Each chunk runs once, for a fraction of a millisecond.
function programs.dropped()
  local sum = 0
  for chunk = 1, 5000 do
    sum = sum + load("local sum = 0 for i = 1, 5000 do sum = sum + i % " .. chunk .. " end return sum")()
  end
  return sum
end

local function take_turns(count, rounds, source)
  local functions, sum = {}, 0
  for index = 1, count do functions[index] = load(source:format(index)) end
  for round = 1, rounds do
    for index = 1, count do sum = sum + functions[index](round) end
  end
  return sum
end

function programs.loops()
  return take_turns(3000, 100, "local sum = ... for i = 1, 100 do sum = sum + i %% %d end return sum")
end

function programs.leaves()
  return take_turns(5000, 1000, "local n = ... return n > 500 and n - %d or n")
end

-- One long function, whose loops each run once.
function programs.script()
  local lines = { "local sum = 0" }
  for loop = 1, 5000 do lines[loop + 1] = "for i = 1, 3000 do sum = sum + i % " .. loop .. " end" end
  return load(table.concat(lines, "\n") .. " return sum")()
end

print(programs[arg[1]]())
