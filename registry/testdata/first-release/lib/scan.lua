-- The walk over a whole bucket. Needs every other file here.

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

-- A binding outlasts its quarantine even when unreferenced. On a mirror its entry is all
-- that keeps a delayed call from bringing back an older one, which has no quarantine.
local function pruneBindings(db, references, now)
  for field, env in each(db.bindings) do
    if not references[reference(field, env)] and now >= heldUntil(db, field) then
      local entry = readEntry(db, field)
      if not entry or now >= entry.quarantinedUntil then
        redis.call('HDEL', db.bindings, field)
        redis.call('HDEL', db.epochs, field, '/' .. field)
      end
    end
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
    if record and now < record.expiresAt + DEAD_LEASES * lease then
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

local function scanIfDue(db, now, lease)
  local watermark = readWatermark(db)
  if watermark and now >= watermark + DEAD_LEASES * lease then scan(db, now, lease) end
end
