-- A filter that checks spelling: each word outside the glossary is followed by the nearest that is in it.
if os.getenv("IDLE") then
    return {{Str = function() end}}
end

local glossary = {}
for word in ([[allocator argument branch bytecode cache closure collector compile constant coroutine engine exit
    frame function guard integer interpreter library loop memory module opcode plugin pointer profile record region
    register sample signal snapshot stack string table target thread trace value variable vector]]):gmatch("%a+") do
    glossary[#glossary + 1] = word
end

local function edit_distance(first, second)
    local row = {}
    for column = 0, #second do row[column + 1] = column end
    for line = 1, #first do
        local diagonal, letter = row[1], first:byte(line)
        row[1] = line
        for column = 1, #second do
            local cost = letter == second:byte(column) and 0 or 1
            diagonal, row[column + 1] = row[column + 1], math.min(diagonal + cost, row[column] + 1, row[column + 1] + 1)
        end
    end
    return row[#second + 1]
end

local function suggest(element)
    local word = element.text:lower():match("^%a%a%a%a+")
    if not word then return nil end
    local nearest, least = nil, 3
    for _, known in ipairs(glossary) do
        local distance = edit_distance(word, known)
        if distance < least then nearest, least = known, distance end
    end
    if nearest and least > 0 then return pandoc.Str(element.text .. "[" .. nearest .. "?]") end
end

return {{Str = suggest}}
