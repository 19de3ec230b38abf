-- prune is one step of a sweep. The caller names what looked stale in a scan,
-- and prune deletes what still is.
--
-- KEYS  workers, ns_workers, bindings, bindepochs, client_metadata
-- ARGV  now, leaseTtlMs, step, and then by step:
--
--   workers   sessionId...        deletes long-dead and corrupt records
--   lists     (field, ids)...     merges the field's queue into its list, and takes those of
--                                 the ids, a JSON array, off it that have no record with the field
--   bindings  field...            deletes bindings that are neither in use nor in quarantine
--   clients   (id, token)...      deletes the metadata of each client whose mark is still that token
--
-- Reply: 'ok'.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/lists.lua
--#include lib/records.lua
--#include lib/bindings.lua
--#include lib/clients.lua

if #KEYS ~= 5 or #ARGV < 4 then return refuse('number of keys or arguments') end
local db = { workers = KEYS[1], lists = KEYS[2], bindings = KEYS[3], epochs = KEYS[4], metadata = KEYS[5] }
local now, lease, step = parseMillis(ARGV[1]), parseLease(ARGV[2]), ARGV[3]
if not now then return refuse('now') end
if not lease then return refuse('leaseTtlMs') end

if step == 'workers' then
  for i = 4, #ARGV do
    local record = readRecord(db, ARGV[i])
    if not record or isLongDead(record.expiresAt, now, lease) then redis.call('HDEL', db.workers, ARGV[i]) end
  end
elseif step == 'lists' and #ARGV % 2 == 1 then
  for i = 4, #ARGV, 2 do
    local field, stale = ARGV[i], {}
    for _, id in ipairs(parseList(ARGV[i + 1])) do
      local record = readRecord(db, id)
      stale[id] = not record or not record.has[field]
    end
    dropListed(db, field, function(id) return stale[id] end)
  end
elseif step == 'bindings' then
  for i = 4, #ARGV do
    if not isInUse(db, ARGV[i], readBinding(db, ARGV[i]), now, lease) then release(db, ARGV[i], now) end
  end
elseif step == 'clients' and #ARGV % 2 == 1 then
  for i = 4, #ARGV, 2 do
    if redis.call('HGET', db.metadata, goneMark(ARGV[i])) == ARGV[i + 1] then
      redis.call('HDEL', db.metadata, goneMark(ARGV[i]), ARGV[i])
    end
  end
else
  return refuse('step')
end
return 'ok'
