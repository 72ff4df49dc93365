-- Usage: run_random.lua FIRST_SEED COUNT   prints each random program's seed and digest
--        run_random.lua SEED               prints that program
local write_program = dofile((arg[0]:gsub("run_random", "random_program")))
local first, count = math.tointeger(arg[1] + 0), arg[2]
if not count then return print(write_program(first)) end
for seed = first, first + count - 1 do
  local globals = setmetatable({}, { __index = _G })
  if seed % 2 == 0 then
    for name, value in pairs(_G) do globals[name] = value end
  end
  print(seed, pcall(assert(load(write_program(seed), "=program", "t", globals))))
  io.stdout:flush()
end
