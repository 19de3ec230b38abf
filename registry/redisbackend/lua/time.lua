-- time reads the clock of the server that holds a key.
--
-- KEYS  workers (it only chooses the server)
--
-- Reply: {Unix seconds, microseconds}, or {} if the server refuses TIME.

--#include lib/refuse.lua

if #KEYS ~= 1 or #ARGV ~= 0 then return refuse('number of keys or arguments') end
local time = redis.pcall('TIME')
return time.err and {} or time
