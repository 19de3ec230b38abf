-- Reading a list together with its queue. Needs hashes.lua.
--
-- A list is one string, so adding a session copies all of it. A session joins a long list
-- in a slot of its own instead, and the next rewrite of the list takes the slots in.

local MAX_QUEUED = 999999

-- counter names the member of ns_workers that holds the number of a field's slots.
local function counter(field)
  return field .. ' '
end

local function slot(field, n)
  return field .. '  ' .. n
end

local function countSlots(db, field)
  local text = redis.call('HGET', db.lists, counter(field))
  return text and #text <= 6 and string.find(text, '^%d+$') and tonumber(text) or 0
end

-- readList returns the session ids of a list and then those of its queue, and the names of the slots.
local function readList(db, field)
  local ids, slots = parseList(redis.call('HGET', db.lists, field)), {}
  for n = 1, countSlots(db, field) do slots[n] = slot(field, n) end
  for _, text in ipairs(getMany(db.lists, slots)) do
    ids[#ids + 1] = text and string.match(text, '"([^"]*)"') or nil
  end
  return ids, slots
end
