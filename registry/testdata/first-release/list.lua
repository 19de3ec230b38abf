-- list reads every record of one bucket.
--
-- KEYS  workers
--
-- Reply: the records, in the order of their session ids.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua

if #KEYS ~= 1 or #ARGV ~= 0 then return refuse('number of keys or arguments') end
return getMany(KEYS[1], sort(redis.call('HKEYS', KEYS[1])))
