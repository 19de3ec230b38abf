-- Forgetting clients. Needs values.lua.

-- goneMark names the member of client_metadata by which a sweep notes that a client seems
-- to be gone. register deletes it.
local function goneMark(client)
  return 'gone ' .. client
end

local function isRecentDrain(configText, now, lease)
  local drainAt = asInteger((configText and decode(configText) or {}).drainAt)
  return drainAt and now < drainAt + DEAD_LEASES * lease
end
