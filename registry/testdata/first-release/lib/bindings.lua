-- Bindings, their entries and their holds. Needs values.lua.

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
