-- prune is one step of a sweep in slices. The caller names what looked stale in a scan,
-- and prune deletes what still is.
--
-- KEYS  workers, ns_workers, bindings, bindepochs, client_config, client_metadata
-- ARGV  now, leaseTtlMs, step, and then by step:
--
--   workers    sessionId...        deletes long-dead and corrupt records
--   lists      (field, ids)...     takes those of the ids, a JSON array, off the list
--                                  that have no record with the field
--   bindings   field...            deletes bindings that are neither in use nor in quarantine
--   watermark  time                sets the watermark, or deletes it if there are no workers
--   mark       token, clientId...  notes that the clients seem to be gone
--   clients    token, clientId...  forgets those that still have this mark and no recent drain
--
-- Reply: 'ok'.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/lists.lua
--#include lib/records.lua
--#include lib/bindings.lua
--#include lib/clients.lua

if #KEYS ~= 6 or #ARGV < 4 then return refuse('number of keys or arguments') end
local db = {
  workers = KEYS[1], lists = KEYS[2], bindings = KEYS[3],
  epochs = KEYS[4], configs = KEYS[5], metadata = KEYS[6],
}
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
elseif step == 'watermark' and #ARGV == 4 and parseInteger(ARGV[4]) then
  if redis.call('HLEN', db.workers) == 0 then
    redis.call('HDEL', db.epochs, 'watermark')
  else
    redis.call('HSET', db.epochs, 'watermark', ARGV[4])
  end
elseif step == 'mark' then
  for i = 5, #ARGV do redis.call('HSET', db.metadata, goneMark(ARGV[i]), ARGV[4]) end
elseif step == 'clients' then
  for i = 5, #ARGV do
    local client = ARGV[i]
    if redis.call('HGET', db.metadata, goneMark(client)) == ARGV[4] then
      redis.call('HDEL', db.metadata, goneMark(client))
      if not isRecentDrain(redis.call('HGET', db.configs, client), now, lease) then
        redis.call('HDEL', db.configs, client)
        redis.call('HDEL', db.metadata, client)
      end
    end
  end
else
  return refuse('step')
end
return 'ok'
