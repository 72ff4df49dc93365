-- Figures that a document computes as it is typeset: each is a path of the Lorenz system, drawn as PDF operators.
local STEPS, STEPS_PER_POINT, STEP = 60000, 100, 0.0005

local function slope(point, by, share)
    local x, y, z = point.x + by.x * share, point.y + by.y * share, point.z + by.z * share
    return {x = 10 * (y - x), y = x * (28 - z) - y, z = x * y - 8 / 3 * z}
end

local function advance(point)
    local a = slope(point, point, 0)
    local b = slope(point, a, STEP / 2)
    local c = slope(point, b, STEP / 2)
    local d = slope(point, c, STEP)
    return {
        x = point.x + STEP / 6 * (a.x + 2 * b.x + 2 * c.x + d.x),
        y = point.y + STEP / 6 * (a.y + 2 * b.y + 2 * c.y + d.y),
        z = point.z + STEP / 6 * (a.z + 2 * b.z + 2 * c.z + d.z),
    }
end

function figure(number)
    if os.getenv("IDLE") then return end
    local point, path = {x = number, y = 1, z = 1}, {"q 0.2 w 0 0 m"}
    for step = 1, STEPS do
        point = advance(point)
        if step % STEPS_PER_POINT == 0 then path[#path + 1] = ("%.3f %.3f l"):format(4 * point.x, 4 * point.z) end
    end
    tex.sprint("\\pdfextension literal{" .. table.concat(path, " ") .. " S Q}")
end
