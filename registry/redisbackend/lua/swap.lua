-- swap changes those members of a hash that still have the value which the caller read.
--
-- KEYS  any hash of a bucket
-- ARGV  (member, old value, new value)...   '' stands for no value
--
-- Reply: the value that each member had.

--#include lib/refuse.lua

if #KEYS ~= 1 or #ARGV % 3 ~= 0 then return refuse('number of keys or arguments') end
local found = {}
for i = 1, #ARGV, 3 do
  local value = redis.call('HGET', KEYS[1], ARGV[i]) or ''
  found[#found + 1] = value
  if value == ARGV[i + 1] then
    -- Deleting comes first: at maxmemory, Redis lets a script go on once it has written.
    redis.call('HDEL', KEYS[1], ARGV[i])
    if ARGV[i + 2] ~= '' then redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2]) end
  end
end
return found
