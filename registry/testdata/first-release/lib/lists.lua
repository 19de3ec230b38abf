-- The lists in ns_workers. Needs values.lua and hashes.lua.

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

local function enlist(db, field, id)
  local ids = readList(db, field)
  for _, listed in ipairs(ids) do
    if listed == id then return end
  end
  local at = #ids + 1
  while at > 1 and before(id, ids[at - 1]) do at = at - 1 end
  table.insert(ids, at, id)
  writeList(db, field, ids)
end

local function delist(db, field, id)
  writeList(db, field, filter(readList(db, field), function(listed) return listed ~= id end))
end
