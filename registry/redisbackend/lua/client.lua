-- client reads a client's drain config or its metadata, or the settings.
--
-- KEYS  client_config, client_metadata or settings
-- ARGV  clientId, or 'current' for settings
--
-- Reply: {value}, or {} if there is none.

--#include lib/refuse.lua

if #KEYS ~= 1 or #ARGV ~= 1 then return refuse('number of keys or arguments') end
local value = redis.call('HGET', KEYS[1], ARGV[1])
return value and { value } or {}
