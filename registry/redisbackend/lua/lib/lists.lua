-- Writing the lists in ns_workers. Needs values.lua, hashes.lua and queue.lua.

local LONG_LIST_BYTES = 4096

-- flag names the member of ns_workers which says that a session is on a long list or in its
-- queue, so that its heartbeats need not read the list. Deleting a flag is always safe.
local function flag(field, id)
  return field .. ' ' .. id
end

local function encodeList(ids)
  return '["' .. table.concat(ids, '","') .. '"]'
end

local function insertSorted(ids, id)
  local low, high = 0, #ids
  while low < high do
    local middle = math.floor((low + high) / 2)
    if before(ids[middle + 1], id) then low = middle + 1 else high = middle end
  end
  table.insert(ids, low + 1, id)
end

-- dropListed rewrites a list with its queue and any added session, without those for which drop is true.
local function dropListed(db, field, drop, added)
  local ids, slots = readList(db, field)
  local seen, kept = {}, {}
  for _, id in ipairs(ids) do
    if drop(id) then
      redis.call('HDEL', db.lists, flag(field, id))
    elseif not seen[id] then
      seen[id], kept[#kept + 1] = true, id
    end
  end
  if #slots > 0 then sort(kept) end
  if added and not seen[added] then insertSorted(kept, added) end
  redis.call('HDEL', db.lists, field, counter(field))
  deleteMany(db.lists, slots)
  if #kept > 0 then redis.call('HSET', db.lists, field, encodeList(kept)) end
end

local function delist(db, field, id)
  dropListed(db, field, function(listed) return listed == id end)
end

local function enlist(db, field, id)
  local queued = countSlots(db, field)
  local text = queued == 0 and redis.call('HGET', db.lists, field) or ''
  local long = queued > 0 or #text > LONG_LIST_BYTES
  -- Searching is quicker than parsing, but would mistake a separator for the id ",".
  if id == ',' or not string.find(text, '"' .. id .. '"', 1, true) then
    if long and queued < MAX_QUEUED then
      redis.call('HSET', db.lists, counter(field), queued + 1, slot(field, queued + 1), encodeList({ id }))
    else
      dropListed(db, field, function() return false end, id)
    end
  end
  if long then redis.call('HSET', db.lists, flag(field, id), '[]') end
end
