-- The utf8 library gives the same results and errors, on valid text and on every kind of flaw.
local pieces = { "a", "\0", "\x7f", "\u{80}", "\u{7ff}", "\u{800}", "\u{d7ff}", "\u{e000}", "\u{ffff}", "\u{10000}", "\u{10ffff}" }
local flaws = { "\x80", "\xc0\x80", "\xc2", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xed\xbf\xbf", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80",
  "\xf8\x88\x80\x80\x80", "\xff" }
local codes = { 0, 0x7f, 0x80, 0x7ff, 0x800, 0xd800, 0xffff, 0x10000, 0x10ffff, 0x110000, -1, 65.0 }
local seed = 1
local function draw(count)
  seed = seed * 6364136223846793005 + 1442695040888963407
  return (seed >> 33) % count + 1
end
local mix, digest = dofile(arg[0]:match(".*/") .. "../digest.lua")

local calls = {
  function(text) for position, code in utf8.codes(text) do mix(position, code) end end,
  function(text, first) mix(utf8.codes("")(text, first)) end,
  function(text) mix(utf8.len(text)) end,
  function(text, first, last) mix(utf8.len(text, first, last)) end,
  function(text, first) mix(utf8.codepoint(text, first)) end,
  function(text, first, last) mix(utf8.codepoint(text, first, last)) end,
  function(text) mix(utf8.codepoint(text:rep(3), 1, -1)) end,
  function() mix(utf8.char(codes[draw(#codes)]), utf8.char(), utf8.char(draw(0x10ffff), draw(0x900))) end,
}
for turn = 1, 6000 do
  local text = ""
  for _ = 2, draw(6) do text = text .. (draw(12) == 1 and flaws[draw(#flaws)] or pieces[draw(#pieces)]) end
  local first, last = draw(2 * #text + 5) - #text - 3, draw(2 * #text + 5) - #text - 3
  for _, call in ipairs(calls) do mix(pcall(call, text, first, last)) end
  if turn % 1000 == 0 then print(digest()) end
end
