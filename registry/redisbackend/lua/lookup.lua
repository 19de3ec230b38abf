-- lookup reads all that one bucket knows of a field, at one instant. The caller
-- applies the routing rule, which keeps JSON decoding off the server.
--
-- KEYS  workers, ns_workers, bindings, bindepochs
-- ARGV  field
--
-- Reply: {env, entry, the record of each listed session...}, or {} if the field is
-- not bound. A missing entry is ''. The records of a long list come in any order, and may repeat.

--#include lib/refuse.lua
--#include lib/hashes.lua

if #KEYS ~= 4 or #ARGV ~= 1 then return refuse('number of keys or arguments') end
local env = redis.call('HGET', KEYS[3], ARGV[1])
if not env then return {} end
local reply = { env, redis.call('HGET', KEYS[4], ARGV[1]) or '' }
for _, text in ipairs(getMany(KEYS[1], (readList({ lists = KEYS[2] }, ARGV[1])))) do
  if text then reply[#reply + 1] = text end
end
return reply
