-- A request filter and a template, for both servers. Returns the status and the body for a query.
if os.getenv("IDLE") then
    return function() return 200, "idle" end
end

local forbidden = {"%.%./", "<script", "union%s+select", "%%00", "etc/passwd", "cmd=.*;", "onerror%s*="}

local function unescape(digits)
    return string.char(tonumber(digits, 16))
end

return function(query)
    local arguments = {}
    for name, escaped in query:gmatch("([^&=]+)=([^&]*)") do
        local value = escaped:gsub("%%(%x%x)", unescape)
        for _, pattern in ipairs(forbidden) do
            if value:lower():find(pattern) then return 403, "forbidden" end
        end
        arguments[name] = value
    end
    local items, hash = {}, 5381
    for number = 1, tonumber(arguments.count) do
        local text = arguments.text .. number
        for index = 1, #text do hash = (hash * 33 + text:byte(index)) & 0xffffffff end
        items[#items + 1] = ("<li id=%d>%s %08x</li>"):format(number, text, hash)
    end
    return 200, table.concat(items)
end
