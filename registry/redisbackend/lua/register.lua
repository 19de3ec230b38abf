-- register admits a worker on bucket 0.
--
-- KEYS  workers, ns_workers, client_config, bindings, bindepochs, client_metadata
-- ARGV  recordJson (without draining and expiresAt), now, leaseTtlMs, selfDraining ('1' or '0'), epoch
--
-- Reply: {'ok', recordRaw, epochEntriesJson},
-- or {'conflict', '<field> is bound to <env> at epoch <epoch>'}.
-- At or past the client's drain deadline it stores nothing: recordRaw has expired,
-- and epochEntriesJson is '{}'.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/json.lua
--#include lib/lists.lua
--#include lib/records.lua
--#include lib/write.lua
--#include lib/bindings.lua
--#include lib/scan.lua
--#include lib/clients.lua

if #KEYS ~= 6 or #ARGV ~= 5 then return refuse('number of keys or arguments') end
local db = {
  workers = KEYS[1], lists = KEYS[2], configs = KEYS[3],
  bindings = KEYS[4], epochs = KEYS[5], metadata = KEYS[6],
}
local record, refusal = acceptRecord(ARGV[1], false)
if not record then return refusal end
local now, lease, epoch = parseMillis(ARGV[2]), parseLease(ARGV[3]), parseInteger(ARGV[5])
if not now then return refuse('now') end
if not lease then return refuse('leaseTtlMs') end
if ARGV[4] ~= '0' and ARGV[4] ~= '1' then return refuse('selfDraining') end
if not epoch then return refuse('epoch') end

scanIfDue(db, now, lease)

-- nsWorkers may have taken a stored worker off its list. No look-up finds such a worker,
-- so only a small bucket is searched for one.
local references
local function isReferenced(field, env)
  if isInUse(db, field, env, now, lease) then return true end
  if not isSmall(db) then return false end
  if not references then
    references = {}
    for id, text in each(db.workers) do
      local stored = parseStored(id, text)
      if stored then addReferences(references, stored) end
    end
  end
  return references[reference(field, env)]
end

-- Decide every field before binding any. A field in `quarantines` gets a new entry.
local entries, quarantines = {}, {}
for _, field in ipairs(record.fields) do
  local env, entry = readBinding(db, field), readEntry(db, field)
  if not env or not isReferenced(field, env) then
    quarantines[field] = 0
  elseif env ~= record.env then
    if entry and entry.epoch >= epoch then
      return { 'conflict', field .. ' is bound to ' .. env .. ' at epoch ' .. digits(entry.epoch) }
    end
    quarantines[field] = math.max(now + lease, heldUntil(db, field))
  elseif entry and entry.epoch >= epoch then
    entries[field] = entry.text
  else
    quarantines[field] = entry and entry.quarantinedUntil or 0
  end
end

local configText = redis.call('HGET', db.configs, record.clientId)
local config = configText and decode(configText)
local deadline = config and asInteger(config.deadline)
local draining = ARGV[4] == '1' or configText ~= false
record.expiresAt = math.min(now + lease, deadline or MAX_INTEGER)
local text = string.match(ARGV[1], '^(.*)}')
  .. ',"draining":' .. tostring(draining) .. ',"expiresAt":' .. digits(record.expiresAt) .. '}'
if record.expiresAt <= now then return { 'ok', text, '{}' } end
local metadata = record.metadata ~= nil and memberText(ARGV[1], 'metadata')

for _, field in ipairs(record.fields) do
  if quarantines[field] then
    local last = parseInteger(redis.call('HGET', db.epochs, 'since'))
    local since = math.max(now, last and last + 1 or 0)
    redis.call('HSET', db.epochs, 'since', digits(since))
    entries[field] = encodeEntry(epoch, since, quarantines[field])
    writeBinding(db, field, record.env, entries[field])
  end
  hold(db, field, record.expiresAt)
end
writeRecord(db, record, text)
if metadata then
  redis.call('HSET', db.metadata, record.clientId, metadata)
else
  redis.call('HDEL', db.metadata, record.clientId)
end
redis.call('HDEL', db.metadata, goneMark(record.clientId))
return { 'ok', text, encodeStrings(record.fields, entries) }
