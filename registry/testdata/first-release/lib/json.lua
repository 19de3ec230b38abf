-- JSON in arguments and replies. Needs values.lua.

local MAX_DEPTH = 64

local UTF8_SEQUENCES = {
  '[\194-\223][\128-\191]',
  '\224[\160-\191][\128-\191]',
  '[\225-\236\238\239][\128-\191][\128-\191]',
  '\237[\128-\159][\128-\191]',
  '\240[\144-\191][\128-\191][\128-\191]',
  '[\241-\243][\128-\191][\128-\191][\128-\191]',
  '\244[\128-\143][\128-\191][\128-\191]',
}

local function isUTF8(text)
  for _, sequence in ipairs(UTF8_SEQUENCES) do
    if string.find(text, '^[%z\1-\127]*$') then return true end
    text = string.gsub(text, sequence, '_')
  end
  return not string.find(text, '[\128-\255]')
end

local function isScalar(word)
  if word == 'true' or word == 'false' or word == 'null' then return true end
  local rest = string.match(word, '^%-?0(.*)') or string.match(word, '^%-?[1-9]%d*(.*)')
  if not rest then return false end
  rest = string.match(rest, '^%.%d+(.*)') or rest
  return rest == '' or string.find(rest, '^[eE][+-]?%d+$') ~= nil
end

-- decodeObject returns the table of a JSON object, or nil. It refuses what cjson
-- lets through and other readers would not: NaN, 0x1, raw control characters, bad UTF-8.
local function decodeObject(text)
  local object = string.find(text, '^%s*{') and isUTF8(text) and decode(text)
  if not object then return nil end
  local skeleton = string.gsub(string.gsub(text, '\\.', '__'), '"[^"%z\1-\31]*"', '')
  for word in string.gmatch(skeleton, '[^][{}:, \t\r\n]+') do
    if not isScalar(word) then return nil end
  end
  local depth = 0
  for bracket in string.gmatch(skeleton, '[][{}]') do
    depth = depth + ((bracket == '{' or bracket == '[') and 1 or -1)
    if depth > MAX_DEPTH then return nil end
  end
  return object
end

-- memberText returns the bytes of one member of an object that decodeObject accepts, or nil.
local function memberText(text, name)
  local masked = string.gsub(string.gsub(text, '\\.', '__'), '"[^"]*"', function(quoted)
    return '"' .. string.rep('_', #quoted - 2) .. '"'
  end)
  local found
  local at = 1
  while true do
    local nameFrom, nameTo, from = string.match(masked, '()"_*()"%s*:%s*()', at)
    if not from then return found end
    at = string.match(masked, '^%b{}()', from) or string.match(masked, '^%b[]()', from)
      or string.match(masked, '^[^,}%s]+()', from)
    if cjson.decode(string.sub(text, nameFrom, nameTo)) == name then
      found = string.sub(text, from, at - 1)
    end
  end
end

-- encodeStrings writes the names or entries that a table has for the given fields, in their order.
local function encodeStrings(fields, values)
  local members = {}
  for _, field in ipairs(fields) do
    if values[field] then
      members[#members + 1] = '"' .. field .. '":"' .. string.gsub(values[field], '"', '\\"') .. '"'
    end
  end
  return '{' .. table.concat(members, ',') .. '}'
end
