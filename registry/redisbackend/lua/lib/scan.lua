-- The walk over a whole bucket. Needs every other file here.

local SMALL_BUCKET = 128 -- workers and bindings together

-- reference names a field together with an env.
local function reference(field, env)
  return field .. ' ' .. env
end

local function addReferences(references, record)
  for _, field in ipairs(record.fields) do references[reference(field, record.env)] = true end
end

local function pruneLists(db, survivors)
  for _, member in ipairs(redis.call('HKEYS', db.lists)) do
    local field, flagged = string.match(member, '^([^ ]*) ?(.*)')
    if flagged ~= '' then
      redis.call('HDEL', db.lists, member)
    else
      dropListed(db, field, function(id) return not (survivors[id] and survivors[id][field]) end)
    end
  end
end

local function pruneBindings(db, references, now)
  for field, env in each(db.bindings) do
    if not references[reference(field, env)] and now >= heldUntil(db, field) then release(db, field, now) end
  end
end

-- scan deletes long-dead and corrupt records with all that only they kept, and recomputes
-- the watermark. It returns the set of client ids that it saw.
local function scan(db, now, lease)
  local clients, survivors, references, dead = {}, {}, {}, {}
  local watermark
  for id, text in each(db.workers) do
    local record = parseStored(id, text)
    if record then clients[record.clientId] = true end
    if record and not isLongDead(record.expiresAt, now, lease) then
      survivors[id] = record.has
      addReferences(references, record)
      watermark = math.min(watermark or record.expiresAt, record.expiresAt)
    else
      dead[#dead + 1] = id
    end
  end
  deleteMany(db.workers, dead)
  pruneLists(db, survivors)
  pruneBindings(db, references, now)
  if watermark then
    redis.call('HSET', db.epochs, 'watermark', digits(watermark))
  else
    redis.call('HDEL', db.epochs, 'watermark')
  end
  return clients
end

-- isSmall reports whether reading the whole bucket is cheap.
local function isSmall(db)
  return redis.call('HLEN', db.workers) + redis.call('HLEN', db.bindings) <= SMALL_BUCKET
end

-- scanIfDue scans a small bucket once a worker may be long-dead. A large one is left to the sweeps.
local function scanIfDue(db, now, lease)
  local watermark = readWatermark(db)
  if watermark and isLongDead(watermark, now, lease) and isSmall(db) then scan(db, now, lease) end
end
