-- time reads the clock of the server that holds a key.
--
-- KEYS  workers (of bucket 0; it only chooses the server)
--
-- Reply: {Unix seconds, microseconds}.

--#include lib/refuse.lua

if #KEYS ~= 1 or #ARGV ~= 0 then return refuse('number of keys or arguments') end
return redis.call('TIME')
