-- Encodes and decodes a document with dkjson, as many times as the argument says.
local json = require "dkjson"

local seed = 99
local function random(n)
  seed = seed * 48271 % 2147483647
  return seed % n + 1
end

local people = {}
for id = 1, 300 do
  local scores = {}
  for i = 1, random(12) do scores[i] = random(1000) / 8 + 0.0625 end
  people[id] = {
    id = id, name = ("person %d"):format(random(100000)), active = random(2) == 1, scores = scores,
    note = ('line\n"quoted"\tcaf\195\169 '):rep(random(3)),
    home = { street = "Mill Lane " .. random(200), floor = random(9), tags = { "a", "bc", "def" } },
  }
end

local options = { keyorder = { "id", "name", "active", "scores", "note", "home", "street", "floor", "tags" } }
local text
for pass = 1, tonumber(arg[1]) do
  options.indent = pass % 2 == 0
  text = json.encode(people, options)
  people = assert(json.decode(text))
  options.buffer, options.bufferlen = nil, nil
end
local digest = 0
for i = 1, #text do digest = (digest * 31 + text:byte(i)) % 1000000007 end
print(string.format("bytes %d digest %d", #text, digest))
