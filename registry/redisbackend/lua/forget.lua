-- forget ends a sweep on bucket 0: it deletes the config and metadata of each client
-- that no gc saw, unless the client was drained in the last three leases.
--
-- KEYS  workers, client_config, client_metadata
-- ARGV  now, leaseTtlMs, every client id that a gc returned...
--
-- Reply: the sorted ids of the clients that it forgot.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/records.lua
--#include lib/clients.lua

if #KEYS ~= 3 or #ARGV < 2 then return refuse('number of keys or arguments') end
local workers, configs, metadata = KEYS[1], KEYS[2], KEYS[3]
local now, lease = parseMillis(ARGV[1]), parseLease(ARGV[2])
if not now then return refuse('now') end
if not lease then return refuse('leaseTtlMs') end

local unseen = {}
for _, client in ipairs(redis.call('HKEYS', metadata)) do unseen[client] = true end
for client, text in each(configs) do unseen[client] = not isRecentDrain(text, now, lease) or nil end
for i = 3, #ARGV do unseen[ARGV[i]] = nil end

-- A client may have registered since the gc.
if next(unseen) then
  for id, text in each(workers) do
    local record = parseStored(id, text)
    if record then unseen[record.clientId] = nil end
  end
end

local clients = {}
for client in pairs(unseen) do clients[#clients + 1] = client end
deleteMany(configs, clients)
deleteMany(metadata, clients)
return sort(clients)
