-- heartbeat renews a record on one bucket.
--
-- KEYS  workers, ns_workers, bindings, bindepochs
-- ARGV  recordRaw, now, entriesJson ('' on bucket 0, elsewhere bucket 0's reply)
--
-- Reply: on bucket 0, '{"bindings":{<field>:<env>},"epochs":{<field>:<entry as a string>}}';
-- elsewhere, 'ok'.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/json.lua
--#include lib/lists.lua
--#include lib/records.lua
--#include lib/write.lua
--#include lib/bindings.lua

if #KEYS ~= 4 or #ARGV ~= 3 then return refuse('number of keys or arguments') end
local db = { workers = KEYS[1], lists = KEYS[2], bindings = KEYS[3], epochs = KEYS[4] }
local record, refusal = acceptRecord(ARGV[1], true)
if not record then return refusal end
if not parseMillis(ARGV[2]) then return refuse('now') end

if ARGV[3] == '' then
  writeRecord(db, record, ARGV[1])
  local envs, entries = {}, {}
  for _, field in ipairs(record.fields) do
    local entry = readEntry(db, field)
    envs[field], entries[field] = readBinding(db, field), entry and entry.text
    if envs[field] == record.env then hold(db, field, record.expiresAt) end
  end
  return '{"bindings":' .. encodeStrings(record.fields, envs)
    .. ',"epochs":' .. encodeStrings(record.fields, entries) .. '}'
end

local given = decodeObject(ARGV[3])
if not given or type(given.bindings) ~= 'table' or type(given.epochs) ~= 'table' then
  return refuse('entriesJson')
end
writeRecord(db, record, ARGV[1])
for _, field in ipairs(record.fields) do
  local env, entry = given.bindings[field], given.epochs[field]
  if not readBinding(db, field) and isName(env) and parseEntry(entry) then
    writeBinding(db, field, env, entry)
  end
end
return 'ok'
