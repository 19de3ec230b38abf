-- mirror copies what bucket 0 acknowledged to another bucket.
--
-- KEYS  workers, ns_workers, bindings, bindepochs
-- ARGV  recordRaw, now, leaseTtlMs, epochEntriesJson (from register)
--
-- Reply: 'ok'.

--#include lib/refuse.lua
--#include lib/values.lua
--#include lib/hashes.lua
--#include lib/json.lua
--#include lib/lists.lua
--#include lib/records.lua
--#include lib/write.lua
--#include lib/bindings.lua
--#include lib/scan.lua

if #KEYS ~= 4 or #ARGV ~= 4 then return refuse('number of keys or arguments') end
local db = { workers = KEYS[1], lists = KEYS[2], bindings = KEYS[3], epochs = KEYS[4] }
local record, refusal = acceptRecord(ARGV[1], true)
if not record then return refusal end
local now, lease = parseMillis(ARGV[2]), parseLease(ARGV[3])
if not now then return refuse('now') end
if not lease then return refuse('leaseTtlMs') end
local texts, entries = decodeObject(ARGV[4]) or {}, {}
for _, field in ipairs(record.fields) do
  entries[field] = parseEntry(texts[field])
  if not entries[field] then return refuse('epochEntriesJson') end
end

-- A delayed call must not undo what bucket 0 decided after it, so the later entry wins.
-- But every lease granted before a change of env ends by the new entry's since or
-- quarantinedUntil. A lease that ends later shows that bucket 0 lost the change.
local function replaces(given, stored, field)
  if not stored or stored.since < given.since then return true end
  local sameEnv = readBinding(db, field) == record.env
  if stored.since == given.since then return not sameEnv or stored.text ~= given.text end
  return not sameEnv and record.expiresAt > math.max(stored.since, stored.quarantinedUntil)
end

for _, field in ipairs(record.fields) do
  if replaces(entries[field], readEntry(db, field), field) then
    writeBinding(db, field, record.env, entries[field].text)
  end
end
writeRecord(db, record, ARGV[1])
scanIfDue(db, now, lease)
return 'ok'
