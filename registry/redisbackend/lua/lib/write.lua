-- Accepting and writing worker records. Needs refuse.lua, values.lua, json.lua, lists.lua and records.lua.

local MAX_RECORD_BYTES = 65536
local MAX_LEASE_BYTES = 64 -- room for the members that register adds

local function checkUnleased(record)
  if record.draining ~= nil then return 'draining' end
  if record.expiresAt ~= nil then return 'expiresAt' end
end

-- acceptRecord parses an argument, with or without draining and expiresAt.
-- It returns the record with its fields sorted, or nil and an error reply.
local function acceptRecord(text, leased)
  if #text > MAX_RECORD_BYTES + (leased and MAX_LEASE_BYTES or 0) then return nil, refuse('record: size') end
  local record = decodeObject(text)
  if not record then return nil, refuse('record: JSON') end
  local bad = identify(record) or (leased and checkLease or checkUnleased)(record)
  if bad then return nil, refuse('record: ' .. bad) end
  sort(record.fields)
  return record
end

-- readWatermark returns nil if there is none. A corrupt one counts as 0, which forces a scan.
local function readWatermark(db)
  local text = redis.call('HGET', db.epochs, 'watermark')
  if text then return parseInteger(text) or 0 end
end

-- writeRecord stores a record, and puts its session on its lists and no others.
local function writeRecord(db, record, text)
  local id = record.sessionId
  local previous = readRecord(db, id)
  for _, field in ipairs(previous and previous.fields or {}) do
    if not record.has[field] then delist(db, field, id) end
  end
  redis.call('HSET', db.workers, id, text)
  for _, field in ipairs(record.fields) do
    -- A flag can survive its record, so it counts only together with one.
    local listed = previous and previous.has[field] and redis.call('HGET', db.lists, flag(field, id))
    if not listed then enlist(db, field, id) end
  end
  local watermark = readWatermark(db)
  if not watermark or record.expiresAt < watermark then
    redis.call('HSET', db.epochs, 'watermark', digits(record.expiresAt))
  end
end
