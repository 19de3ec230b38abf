-- nsWorkers adds a session to one list or removes it, then drops every session
-- of that list that is not live.
--
-- KEYS  ns_workers, workers
-- ARGV  field, sessionId, op ('add' or 'remove'), now
--
-- Reply: 'ok'.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/json.lua
--#include lib/lists.lua
--#include lib/records.lua

if #KEYS ~= 2 or #ARGV ~= 4 then return refuse('number of keys or arguments') end
local db = { lists = KEYS[1], workers = KEYS[2] }
local field, id, op, now = ARGV[1], ARGV[2], ARGV[3], parseMillis(ARGV[4])
local hostname, namespace = string.match(field, '^([^/]*)(/.*)$')
if not isHostname(hostname) or not isNamespace(namespace) or not isUTF8(field) then return refuse('field') end
if not isName(id) or not isUTF8(id) then return refuse('sessionId') end
if op ~= 'add' and op ~= 'remove' then return refuse('op') end
if not now then return refuse('now') end

if op == 'add' then enlist(db, field, id) else delist(db, field, id) end
dropListed(db, field, function(listed)
  local record = readRecord(db, listed)
  return not record or now >= record.expiresAt
end)
return 'ok'
