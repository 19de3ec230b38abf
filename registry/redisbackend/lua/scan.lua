-- scan reads a slice of one hash, as HSCAN does: in any order, and perhaps a member twice.
--
-- KEYS  any hash of a bucket
-- ARGV  cursor ('0' to begin), count (a hint)
--
-- Reply: {the next cursor ('0' at the end), name, value, name, value...}.

--#include lib/refuse.lua
--#include lib/values.lua

if #KEYS ~= 1 or #ARGV ~= 2 then return refuse('number of keys or arguments') end
if not string.find(ARGV[1], '^%d+$') then return refuse('cursor') end
local count = parseInteger(ARGV[2])
if not count or count == 0 then return refuse('count') end

local slice = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', digits(count))
table.insert(slice[2], 1, slice[1])
return slice[2]
