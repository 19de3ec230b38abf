-- Writing the lists in ns_workers. Needs values.lua and hashes.lua.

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
  local ids, queued = readList(db, field)
  local seen, kept = {}, {}
  for _, id in ipairs(ids) do
    if drop(id) then
      redis.call('HDEL', db.lists, flag(field, id))
    elseif not seen[id] then
      seen[id], kept[#kept + 1] = true, id
    end
  end
  if queued then sort(kept) end
  if added and not seen[added] then insertSorted(kept, added) end
  redis.call('HDEL', db.lists, field, queue(field))
  if #kept > 0 then redis.call('HSET', db.lists, field, encodeList(kept)) end
end

local function delist(db, field, id)
  dropListed(db, field, function(listed) return listed == id end)
end

-- join makes one array of two without parsing them. The second may be '', for none.
local function join(first, second)
  return second == '' and first or string.sub(first, 1, -2) .. ',' .. string.sub(second, 2)
end

-- A list is one string, so adding a session copies all of it. A session joins the queue of a
-- long list instead, and a full queue is moved onto the list in one go.
local function enlist(db, field, id)
  local queued = redis.call('HGET', db.lists, queue(field)) or ''
  local text = queued ~= '' and queued or redis.call('HGET', db.lists, field) or ''
  local long = queued ~= '' or #text > LONG_LIST_BYTES
  if long then redis.call('HSET', db.lists, flag(field, id), '[]') end
  -- Searching is quicker than parsing, but would mistake a separator for the id ",".
  if id ~= ',' and string.find(text, '"' .. id .. '"', 1, true) then return end
  if not long then return dropListed(db, field, function() return false end, id) end
  if #queued > LONG_LIST_BYTES then
    redis.call('HSET', db.lists, field, join(queued, redis.call('HGET', db.lists, field) or ''))
    queued = ''
  end
  redis.call('HSET', db.lists, queue(field), join(encodeList({ id }), queued))
end
