-- Names, numbers and their order.

local MAX_INTEGER = 9007199254740991
local MAX_NAME_BYTES = 255
local DEAD_LEASES = 3 -- how long an expired record is kept

-- A name needs no escaping in JSON, and has no space.
local function isName(value)
  return type(value) == 'string' and #value <= MAX_NAME_BYTES
    and string.find(value, '^[^%z\1- "\\\127]+$') ~= nil
end

-- asInteger returns a whole number from 0 to MAX_INTEGER, and nil for anything else.
local function asInteger(value)
  if type(value) == 'number' and value >= 0 and value <= MAX_INTEGER and value % 1 == 0 then
    return math.abs(value) -- JSON has a negative zero
  end
end

local function parseInteger(text)
  if text and string.find(text, '^%d+$') then return asInteger(tonumber(text)) end
end

-- Times and durations have at most 15 digits, so that their sums are exact.
local function parseMillis(text)
  if #text <= 15 then return parseInteger(text) end
end

local function parseLease(text)
  local lease = parseMillis(text)
  if lease ~= 0 then return lease end
end

-- tostring and cjson would keep only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

-- before compares bytes. Lua's own < follows the server's locale.
local function before(a, b)
  for i = 1, math.min(#a, #b) do
    local x, y = string.byte(a, i), string.byte(b, i)
    if x ~= y then return x < y end
  end
  return #a < #b
end

-- sort tries the built-in order first, which is far quicker and usually the same.
local function sort(texts)
  table.sort(texts)
  for i = 2, #texts do
    if before(texts[i], texts[i - 1]) then
      table.sort(texts, before)
      break
    end
  end
  return texts
end

-- decode returns the table that a JSON text holds, or nil.
local function decode(text)
  local ok, value = pcall(cjson.decode, text)
  if ok and type(value) == 'table' then return value end
end
