-- The lists in ns_workers. Needs values.lua and hashes.lua.

local LONG_LIST_BYTES = 4096

-- flag names the member of ns_workers which says that a session is on a long list, so that
-- its heartbeats need not read the list. Deleting a flag is always safe.
local function flag(field, id)
  return field .. ' ' .. id
end

local function readList(db, field)
  return parseList(redis.call('HGET', db.lists, field))
end

local function encodeList(ids)
  return '["' .. table.concat(ids, '","') .. '"]'
end

local function writeList(db, field, ids)
  if #ids == 0 then
    redis.call('HDEL', db.lists, field)
  else
    redis.call('HSET', db.lists, field, encodeList(ids))
  end
end

local function filter(ids, keep)
  local kept = {}
  for _, id in ipairs(ids) do
    if keep(id) then kept[#kept + 1] = id end
  end
  return kept
end

-- dropListed takes the sessions for which drop is true off a list.
local function dropListed(db, field, drop)
  writeList(db, field, filter(readList(db, field), function(id)
    if not drop(id) then return true end
    redis.call('HDEL', db.lists, flag(field, id))
  end))
end

local function delist(db, field, id)
  dropListed(db, field, function(listed) return listed == id end)
end

local function insertSorted(ids, id)
  local low, high = 0, #ids
  while low < high do
    local middle = math.floor((low + high) / 2)
    if before(ids[middle + 1], id) then low = middle + 1 else high = middle end
  end
  table.insert(ids, low + 1, id)
end

local function enlist(db, field, id)
  local text = redis.call('HGET', db.lists, field) or ''
  -- Searching is quicker than parsing, but would mistake a separator for the id ",".
  if id == ',' or not string.find(text, '"' .. id .. '"', 1, true) then
    local ids = filter(parseList(text), function(listed) return listed ~= id end)
    insertSorted(ids, id)
    writeList(db, field, ids)
  end
  if #text > LONG_LIST_BYTES then redis.call('HSET', db.lists, flag(field, id), '[]') end
end
