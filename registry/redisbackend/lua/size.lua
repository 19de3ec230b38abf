-- size counts what a sweep of one bucket has to read.
--
-- KEYS  workers, ns_workers, bindings, bindepochs, client_config, client_metadata
--
-- Reply: the number of members of all these hashes, as a string.

--#include lib/refuse.lua

if #KEYS ~= 6 or #ARGV ~= 0 then return refuse('number of keys or arguments') end
local members = 0
for _, key in ipairs(KEYS) do members = members + redis.call('HLEN', key) end
return tostring(members)
