-- Bindings, their entries and their holds. Needs values.lua, lists.lua and records.lua.

-- parseEntry returns nil for anything but an entry as encodeEntry writes it.
local function parseEntry(text)
  if type(text) ~= 'string' then return nil end
  local epoch, since, quarantinedUntil =
    string.match(text, '^{"epoch":(%d+),"since":(%d+),"quarantinedUntil":(%d+)}$')
  epoch, since, quarantinedUntil = parseInteger(epoch), parseInteger(since), parseInteger(quarantinedUntil)
  if epoch and since and quarantinedUntil then
    return { epoch = epoch, since = since, quarantinedUntil = quarantinedUntil, text = text }
  end
end

local function encodeEntry(epoch, since, quarantinedUntil)
  return '{"epoch":' .. digits(epoch) .. ',"since":' .. digits(since)
    .. ',"quarantinedUntil":' .. digits(quarantinedUntil) .. '}'
end

local function readEntry(db, field)
  return parseEntry(redis.call('HGET', db.epochs, field))
end

-- readBinding returns the env of a field, or nil.
local function readBinding(db, field)
  local env = redis.call('HGET', db.bindings, field)
  if isName(env) then return env end
end

local function writeBinding(db, field, env, entryText)
  redis.call('HSET', db.bindings, field, env)
  redis.call('HSET', db.epochs, field, entryText)
end

local function heldUntil(db, field)
  return parseInteger(redis.call('HGET', db.epochs, '/' .. field)) or 0
end

-- hold notes on bucket 0 that a mirror may route the field to its env until expiresAt.
local function hold(db, field, expiresAt)
  if expiresAt > heldUntil(db, field) then
    redis.call('HSET', db.epochs, '/' .. field, digits(expiresAt))
  end
end

-- isInUse reports whether a binding is held, or lists a worker of its env that is not long-dead.
local function isInUse(db, field, env, now, lease)
  local held = heldUntil(db, field)
  if now < held then return true end
  if held > 0 and isLongDead(held, now, lease) then return false end -- no lease ended after the hold
  for _, id in ipairs((readList(db, field))) do
    local record = readRecord(db, id)
    if record and record.env == env and record.has[field] and not isLongDead(record.expiresAt, now, lease) then
      return true
    end
  end
  return false
end

-- release deletes a binding that nothing refers to, unless it is in quarantine. On a mirror
-- that entry is all that keeps a delayed call from bringing back an older one without a quarantine.
local function release(db, field, now)
  local entry = readEntry(db, field)
  if not entry or now >= entry.quarantinedUntil then
    redis.call('HDEL', db.bindings, field)
    redis.call('HDEL', db.epochs, field, '/' .. field)
  end
end
