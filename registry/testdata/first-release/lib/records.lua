-- Reading worker records. Needs values.lua.

local MAX_NAMESPACES = 256

local function isHostname(value)
  return isName(value) and not string.find(value, '[/A-Z\128-\255]')
end

local function isNamespace(value)
  return isName(value) and string.sub(value, 1, 1) == '/'
end

-- identify checks the members that a worker chooses, and adds `fields`, a list, and `has`,
-- the same as a set. It returns the name of the first bad member, or nil.
local function identify(record)
  if not isName(record.sessionId) then return 'sessionId' end
  if not isName(record.clientId) then return 'clientId' end
  if not isHostname(record.hostname) then return 'hostname' end
  if not isName(record.env) then return 'env' end
  local namespaces = record.namespaces
  if type(namespaces) ~= 'table' or #namespaces == 0 or #namespaces > MAX_NAMESPACES then return 'namespaces' end
  record.fields, record.has = {}, {}
  for i, namespace in ipairs(namespaces) do
    if not isNamespace(namespace) then return 'namespaces' end
    local field = record.hostname .. namespace
    if record.has[field] then return 'namespaces' end
    record.fields[i], record.has[field] = field, true
  end
end

-- checkLease does the same for the members that register adds.
local function checkLease(record)
  if type(record.draining) ~= 'boolean' then return 'draining' end
  record.expiresAt = asInteger(record.expiresAt)
  if not record.expiresAt then return 'expiresAt' end
end

-- parseStored returns the record stored under a session id, or nil if it is missing or corrupt.
local function parseStored(id, text)
  local record = text and decode(text)
  if record and record.sessionId == id and not identify(record) and not checkLease(record) then
    return record
  end
end

local function readRecord(db, id)
  return parseStored(id, redis.call('HGET', db.workers, id))
end
