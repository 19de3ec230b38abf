-- close deletes a record and takes its session off its short lists. Bindings stay.
--
-- KEYS  workers, ns_workers
-- ARGV  sessionId
--
-- Reply: 'ok'.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/lists.lua
--#include lib/records.lua

if #KEYS ~= 2 or #ARGV ~= 1 then return refuse('number of keys or arguments') end
local db, id = { workers = KEYS[1], lists = KEYS[2] }, ARGV[1]
local record = readRecord(db, id)
-- Deleting comes first: at maxmemory, Redis lets a script go on once it has written.
redis.call('HDEL', db.workers, id)
for _, field in ipairs(record and record.fields or {}) do
  -- A long list is left to the next sweep. Look-ups skip a session that has no record.
  if redis.call('HDEL', db.lists, flag(field, id)) == 0 then delist(db, field, id) end
end
return 'ok'
