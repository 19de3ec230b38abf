-- refuse makes the reply to a bad argument. Scripts check them all before they write.
local function refuse(what)
  return redis.error_reply('ERR invalid ' .. what)
end
