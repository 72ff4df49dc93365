-- Each write gives the same bytes and results, and reaches its file at the same time, however that is buffered.
local values = { "", "a", "line\n", ("long"):rep(200), 7, math.mininteger, 1.0, -0.0, 0.1, 1e15, 1e100, 1 / 0, 2^53 }
local path, digest = os.tmpname(), 0
local function mix(text) for at = 1, #text, #text // 50 + 1 do digest = digest * 31 + text:byte(at) + #text end end
local function by_method(file, a, b) return file:write(a, b) end
local function by_default(_, a, b) return io.write(a, b) end

for _, write in ipairs { by_method, by_default } do
  for _, setup in ipairs { { "w", "full" }, { "a", "full", 100 }, { "w", "line" }, { "w", "no" }, { "r+", "full" } } do
    local file, reader = assert(io.open(path, setup[1])), assert(io.open(path))
    file:setvbuf(setup[2], setup[3])
    io.output(file)
    for turn = 1, 1500 do
      assert(write(file, values[turn % #values + 1], values[turn % 3 + 1]) == file)
      digest = digest * 31 + reader:seek("end")
    end
    print(pcall(write, file, "first", {}))
    file:close()
    print(pcall(write, file, "after", "closing"))
    reader:seek("set")
    mix(reader:read("a"))
    reader:close()
    print(digest)
  end

  -- The next file that is opened may get the stream of one that was closed.
  local closed = assert(io.open(path, "w"))
  io.output(closed)
  local function write_often(times) for _ = 1, times do write(closed, "a", "b") end end
  write_often(20000)
  closed:close()
  local successor = assert(io.open(path, "w"))
  successor:write("own")
  print(pcall(write_often, 20))
  print(successor:seek("end"), successor:close())

  local full, failures = assert(io.open("/dev/full", "w")), 0
  io.output(full)
  for turn = 1, 5000 do
    local done, message = write(full, "some text ", turn)
    if not done then failures = failures + turn + #message end
  end
  print(failures, pcall(by_method, io.stdin, "a", "b"))
  print(pcall(by_method, setmetatable({}, { __index = full }), "a", "b"))
end
os.remove(path)
