-- The walk over a whole bucket. Needs every other file here.

local SMALL_BUCKET = 128 -- workers and bindings together
local SWEEP_OVERDUE_LEASES = 2

-- reference names a field together with an env.
local function reference(field, env)
  return field .. ' ' .. env
end

local function addReferences(references, record)
  for _, field in ipairs(record.fields) do references[reference(field, record.env)] = true end
end

local function pruneLists(db, survivors)
  for field, text in each(db.lists) do
    local ids = filter(parseList(text), function(id) return survivors[id] and survivors[id][field] end)
    if #ids == 0 or encodeList(ids) ~= text then writeList(db, field, ids) end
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

-- isSmall reports whether reading the whole bucket is cheap. It is also true if an ACL forbids HLEN.
local function isSmall(db)
  local workers = redis.pcall('HLEN', db.workers)
  return type(workers) ~= 'number' or workers + redis.call('HLEN', db.bindings) <= SMALL_BUCKET
end

-- scanIfDue scans once a worker may be long-dead. It leaves a large bucket to the sweeps
-- unless they have stopped: after a mass crash, every call would find one more to delete.
local function scanIfDue(db, now, lease)
  local watermark = readWatermark(db)
  if watermark and isLongDead(watermark, now, lease)
    and (isLongDead(watermark + SWEEP_OVERDUE_LEASES * lease, now, lease) or isSmall(db)) then
    scan(db, now, lease)
  end
end
