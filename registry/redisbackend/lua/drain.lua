-- drain sets or deletes a client's drain config.
--
-- KEYS  client_config
-- ARGV  clientId, now, deadline ('' deletes the config, and notes the undrain)
--
-- Reply: 'ok'.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/json.lua
--#include lib/clients.lua

if #KEYS ~= 1 or #ARGV ~= 3 then return refuse('number of keys or arguments') end
local client, now, deadline = ARGV[1], parseMillis(ARGV[2]), parseMillis(ARGV[3])
if not isName(client) or not isUTF8(client) then return refuse('clientId') end
if not now then return refuse('now') end
if not deadline and ARGV[3] ~= '' then return refuse('deadline') end

if deadline then
  redis.call('HSET', KEYS[1], client, '{"drainAt":' .. digits(now) .. ',"deadline":' .. digits(deadline) .. '}')
else
  redis.call('HDEL', KEYS[1], client)
  local last = parseMillis(redis.call('HGET', KEYS[1], undrainMark(client)) or '')
  redis.call('HSET', KEYS[1], undrainMark(client), digits(math.max(now, (last or 0) + 1)))
end
return 'ok'
