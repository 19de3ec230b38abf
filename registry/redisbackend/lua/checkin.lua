-- checkin reads what a session must know of bucket 0 before it renews its lease.
--
-- KEYS  workers, client_config, client_metadata, settings
-- ARGV  clientId
--
-- Reply: {the settings or '', the number of workers, '1' if the client has metadata or else '0',
-- the client's last undrain or ''}, and then the client's drain config if it has one.

--#include lib/refuse.lua
--#include lib/clients.lua

if #KEYS ~= 4 or #ARGV ~= 1 then return refuse('number of keys or arguments') end
local config = redis.call('HMGET', KEYS[2], undrainMark(ARGV[1]), ARGV[1])
return {
  redis.call('HGET', KEYS[4], 'current') or '',
  tostring(redis.call('HLEN', KEYS[1])),
  redis.call('HGET', KEYS[3], ARGV[1]) and '1' or '0',
  config[1] or '',
  config[2] or nil,
}
