-- client reads a client's drain config or its metadata, or one worker's record.
--
-- KEYS  client_config, client_metadata or workers
-- ARGV  clientId, or sessionId for workers
--
-- Reply: {value}, or {} if there is none.

--#include lib/refuse.lua

if #KEYS ~= 1 or #ARGV ~= 1 then return refuse('number of keys or arguments') end
local value = redis.call('HGET', KEYS[1], ARGV[1])
return value and { value } or {}
