-- Marks on clients. A client id has no space, so a mark is never taken for one.

-- goneMark names the member of client_metadata by which a sweep notes that a client seems
-- to be gone. register deletes it.
local function goneMark(client)
  return 'gone ' .. client
end

-- undrainMark names the member of client_config that holds the time of a client's last undrain.
-- By it a session tells a drain that was cancelled from one that Redis lost.
local function undrainMark(client)
  return 'undrained ' .. client
end
