-- gc sweeps one bucket in one call, which blocks Redis while it reads all of it.
--
-- KEYS  workers, ns_workers, bindings, bindepochs
-- ARGV  now, leaseTtlMs
--
-- Reply: the sorted client ids of the records that it found, deleted or not.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/json.lua
--#include lib/lists.lua
--#include lib/records.lua
--#include lib/write.lua
--#include lib/bindings.lua
--#include lib/scan.lua

if #KEYS ~= 4 or #ARGV ~= 2 then return refuse('number of keys or arguments') end
local db = { workers = KEYS[1], lists = KEYS[2], bindings = KEYS[3], epochs = KEYS[4] }
local now, lease = parseMillis(ARGV[1]), parseLease(ARGV[2])
if not now then return refuse('now') end
if not lease then return refuse('leaseTtlMs') end

local clients = {}
for client in pairs(scan(db, now, lease)) do clients[#clients + 1] = client end
return sort(clients)
