-- Reading and writing hashes of any size, and reading the lists in ns_workers.

local CHUNK = 1000 -- unpack fails at 8,000 values

-- getMany returns the value of each field, and false for a missing one.
local function getMany(key, fields)
  local values = {}
  for first = 1, #fields, CHUNK do
    local chunk = redis.call('HMGET', key, unpack(fields, first, math.min(first + CHUNK - 1, #fields)))
    if #fields <= CHUNK then return chunk end
    for i = 1, #chunk do values[first + i - 1] = chunk[i] end
  end
  return values
end

local function deleteMany(key, fields)
  for first = 1, #fields, CHUNK do
    redis.call('HDEL', key, unpack(fields, first, math.min(first + CHUNK - 1, #fields)))
  end
end

-- each iterates over the fields and values of a hash.
local function each(key)
  local flat, i = redis.call('HGETALL', key), -1
  return function()
    i = i + 2
    return flat[i], flat[i + 1]
  end
end

-- parseList returns the session ids in a JSON array, after any given ones.
local function parseList(text, ids)
  ids = ids or {}
  local n = #ids
  for id in string.gmatch(text or '', '"([^"]*)"') do
    n = n + 1
    ids[n] = id
  end
  return ids
end

-- queue names the member of ns_workers that holds the latest sessions to join a long list.
local function queue(field)
  return field .. ' '
end

-- readList returns the session ids of a list and then those of its queue, and whether it has one.
local function readList(db, field)
  local texts = redis.call('HMGET', db.lists, field, queue(field))
  return parseList(texts[2], parseList(texts[1])), texts[2] ~= false
end
