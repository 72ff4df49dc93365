-- Drives libraries from Debian's packages. Usage: libraries.lua messagepack|inspect|penlight|uri
local seed = 7
local function random(n)
  seed = seed * 48271 % 2147483647
  return seed % n + 1
end

local syllables = { "ka", "lo", "min", "tre", "sa", "vel", "or", "du", "pin", "el" }
local function word()
  return syllables[random(10)] .. syllables[random(10)] .. syllables[random(10)]
end

local function sentence(length)
  local words = {}
  for i = 1, length do words[i] = word() end
  return table.concat(words, " ")
end

local function records(count)
  local list = {}
  for id = 1, count do
    local scores = {}
    for i = 1, random(8) do scores[i] = random(100000) - 500 end
    list[id] = { id = id, name = word(), active = random(2) == 1, weight = random(1000) / 8 + 0.0625,
      scores = scores, home = { street = sentence(3), floor = random(9) } }
  end
  return list
end

local programs = {}

function programs.messagepack()
  local codec = require "MessagePack"
  local list, size = records(300), 0
  for _ = 1, 80 do
    local bytes = codec.pack(list)
    list, size = codec.unpack(bytes), size + #bytes
  end
  return size .. list[300].home.street
end

function programs.inspect()
  local inspect = require "inspect"
  local texts = {}
  for i = 1, 30 do texts[i] = inspect(records(200)) end
  return table.concat(texts)
end

function programs.penlight()
  local xml, pretty, template = require "pl.xml", require "pl.pretty", require "pl.template"
  local List, stringx, tablex = require "pl.List", require "pl.stringx", require "pl.tablex"
  local form = "<people>\n# for _, p in ipairs(people) do\n<p id='$(p.id)'><n>$(p.name)</n>$(p.home.street)</p>\n# end\n</people>"
  local texts = List()
  for _ = 1, 30 do
    local people = assert(pretty.read(pretty.write(tablex.deepcopy(records(100)))))
    local document = xml.parse(assert(template.substitute(form, { people = people, ipairs = ipairs })))
    local names = List(document:get_elements_with_name "p"):map(function(p) return stringx.title(p:get_text()) end)
    texts:append(names:sort():join ", ")
  end
  return texts:join "\n"
end

function programs.uri()
  local URI = require "uri"
  local texts = {}
  for i = 1, 6000 do
    local address = assert(URI:new(("../%s/./%s%%7e?q=%d#%s"):format(word(), word(), i, word())))
    address:resolve(("HTTP://%s.example:%d/%s/%s/"):format(word(), 79 + random(2), word(), word()))
    texts[i] = tostring(address)
  end
  return table.concat(texts, "\n")
end

local text, digest = programs[arg[1]](), 0
for i = 1, #text, 7 do digest = (digest * 31 + text:byte(i)) % 1000000007 end
print(string.format("bytes %d digest %d", #text, digest))
