/**
 * One round, as one atomic step in Redis: settle the finished entries, keep up the claims, and take more.
 * group.js describes the request and the reply.
 *
 * The group's pending list is the only state. An entry in it belongs to a consumer, or is parked under one of two
 * reserved names, where it does not count against the limit. Running a request twice does no harm, as a client may
 * when it has lost the reply.
 */
export const SCRIPT = `
local stream, deadLetter, bell = KEYS[1], KEYS[2], KEYS[3]
local group, me = ARGV[1], ARGV[2]
local request, memory = cjson.decode(ARGV[3]), cjson.decode(ARGV[4])
local claimAfter, maxDeliveries = tonumber(ARGV[5]), tonumber(ARGV[6])
local limit = tonumber(ARGV[7])

local PREFIX = 'golanes:'
local WAITING, SUSPECT = PREFIX .. 'waiting', PREFIX .. 'suspect'
local BATCH, ALL, BELL_LIFE = 1000, 2 ^ 31, 10000

local room, taken, problems, freed = request.room, {}, {}, false
local suspect, waitOn, waitAfter = '', '', ''

local function toTable(pairList)
  local result = {}
  for i = 1, #pairList, 2 do result[pairList[i]] = pairList[i + 1] end
  return result
end

local function fieldsOf(id)
  local entry = redis.call('XRANGE', stream, id, id)[1]
  return entry and entry[2]
end

-- Rows of id, consumer, idle time and deliveries.
local function pendingOf(consumer, idle, from, count)
  return redis.call('XPENDING', stream, group, 'IDLE', idle, from, '+', count, consumer)
end

-- Nothing if the entry has since gone to another consumer.
local function myDeliveries(id)
  local row = redis.call('XPENDING', stream, group, id, id, 1, me)[1]
  return row and row[4]
end

-- XCLAIM drops an entry that was trimmed from the stream.
local function assign(id, consumer, idle, deliveries)
  redis.call('XCLAIM', stream, group, consumer, 0, id, 'IDLE', idle, 'RETRYCOUNT', deliveries, 'JUSTID')
end

local function take(id, fields, deliveries)
  taken[#taken + 1] = { id, fields, deliveries }
  room = room - 1
end

local function bury(id, deliveries, reason)
  local fields = fieldsOf(id)
  if fields then
    local letter = {
      PREFIX .. 'stream', stream, PREFIX .. 'group', group, PREFIX .. 'id', id,
      PREFIX .. 'deliveries', deliveries, PREFIX .. 'error', reason,
    }
    for i, text in ipairs(fields) do
      local collides = i % 2 == 1 and text:sub(1, #PREFIX) == PREFIX
      letter[#letter + 1] = collides and PREFIX .. text or text
    end
    -- Redis undoes nothing when a script fails, so the entry is acknowledged only once its letter is written.
    local written, problem = pcall(function() redis.call('XADD', deadLetter, '*', unpack(letter)) end)
    if not written then
      problem = type(problem) == 'table' and problem.err or problem
      problems[#problems + 1] = 'Entry ' .. id .. ' could not move to ' .. deadLetter .. ': ' .. problem
      return assign(id, WAITING, 0, deliveries)
    end
  end
  redis.call('XACK', stream, group, id)
end

local function settle()
  local done = request.done
  for i = 1, #done, BATCH do redis.call('XACK', stream, group, unpack(done, i, math.min(i + BATCH - 1, #done))) end
  for _, failure in ipairs(request.failed) do
    local deliveries = myDeliveries(failure.id)
    if deliveries and deliveries >= maxDeliveries then bury(failure.id, deliveries, failure.error)
    elseif deliveries then assign(failure.id, WAITING, 0, deliveries) end
  end
  for _, id in ipairs(request.returned) do
    local deliveries = myDeliveries(id)
    if deliveries then assign(id, WAITING, claimAfter, deliveries - 1) end
  end
  freed = #done + #request.failed + #request.returned > 0
end

local function renewClaims()
  -- Reading past the end of its own history marks this consumer as seen.
  redis.call('XREADGROUP', 'GROUP', group, me, 'STREAMS', stream, '18446744073709551615-0')
  local held = {}
  for _, id in ipairs(request.held) do held[id] = true end
  for _, row in ipairs(pendingOf(me, 0, '-', ALL)) do
    local id, idle, deliveries = row[1], row[3], row[4]
    if not held[id] or idle >= claimAfter / 8 then
      local fields = fieldsOf(id)
      -- A trimmed entry that is still running stays pending, so that it counts against the limit.
      if fields or not held[id] then assign(id, me, 0, deliveries) end
      -- This one was in a reply that never arrived.
      if fields and not held[id] and room > 0 then take(id, fields, deliveries) end
    end
  end
end

local function releaseOrphans(consumer)
  for _, row in ipairs(pendingOf(consumer.name, claimAfter, '-', BATCH)) do
    local id, deliveries = row[1], row[4]
    if consumer.idle >= claimAfter or fieldsOf(id) then
      freed = true
      if deliveries >= maxDeliveries then bury(id, deliveries, 'Its consumer died or stopped responding')
      else assign(id, deliveries + 1 < maxDeliveries and WAITING or SUSPECT, claimAfter, deliveries) end
    end
  end
end

local function sweep(mayJudge)
  for _, row in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group)) do
    local consumer = toTable(row)
    local name = consumer.name
    if name ~= me and name ~= WAITING and name ~= SUSPECT and mayJudge then releaseOrphans(consumer) end
    local unused = consumer.idle >= claimAfter or name == WAITING or name == SUSPECT
    if name == me then unused = not request.reading end
    if unused and #pendingOf(name, 0, '-', 1) == 0 then redis.call('XGROUP', 'DELCONSUMER', stream, group, name) end
  end
end

local function redeliver(row)
  local entry = redis.call('XCLAIM', stream, group, me, 0, row[1])[1]
  if entry then take(entry[1], entry[2], row[4] + 1) end
  return entry
end

-- A crash costs every entry of the process a delivery. Those with one left go to a process one at a time, so that the
-- entry to blame takes none of the others with it to the dead letters.
local function takeSuspect()
  local row = pendingOf(SUSPECT, 0, '-', 1)[1]
  if row and redeliver(row) then suspect = row[1] end
end

-- The cursor spreads one pass over as many rounds as it needs, however many entries wait.
local function takeWaiting()
  local wanted = room
  local rows = pendingOf(WAITING, claimAfter, memory.cursor, wanted)
  for _, row in ipairs(rows) do redeliver(row) end
  memory.cursor = #rows == wanted and '(' .. rows[#rows][1] or nil
end

local function takeNew()
  local reply = redis.call('XREADGROUP', 'GROUP', group, me, 'COUNT', room, 'STREAMS', stream, '>')
  for _, entry in ipairs(reply and reply[1][2] or {}) do take(entry[1], entry[2], 1) end
end

local function lastDelivered()
  for _, row in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
    local info = toTable(row)
    if info.name == group then return info['last-delivered-id'] end
  end
end

local function spareOfLimit()
  local summary = redis.call('XPENDING', stream, group)
  local spare = limit - summary[1]
  for _, row in ipairs(summary[4] or {}) do
    if row[1] == WAITING or row[1] == SUSPECT then spare = spare + row[2] end
  end
  return spare
end

local function read()
  local wanted = room
  if bell then room = math.min(room, spareOfLimit()) end
  local limited = room < wanted
  if room > 0 and request.maySuspect then takeSuspect() end
  if room > 0 and memory.cursor then takeWaiting() end
  if room > 0 then takeNew() end
  if room > 0 then
    waitOn, waitAfter = stream, lastDelivered()
  elseif limited and wanted > 0 then
    local last = redis.call('XREVRANGE', bell, '+', '-', 'COUNT', 1)[1]
    waitOn, waitAfter = bell, last and last[1] or redis.call('XADD', bell, '*', 'ring', 0)
    redis.call('PEXPIRE', bell, BELL_LIFE)
  end
end

if not memory.seenAt then
  for _, key in ipairs(KEYS) do
    local kind = redis.call('TYPE', key).ok
    if kind ~= 'stream' and kind ~= 'none' then
      return redis.error_reply('WRONGTYPE The key ' .. key .. ' holds a ' .. kind .. ', not a stream')
    end
  end
end
if redis.pcall('XPENDING', stream, group).err then redis.call('XGROUP', 'CREATE', stream, group, 0, 'MKSTREAM') end

-- If this consumer could not reach Redis, perhaps none could. The others get time to renew their claims.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if now - (memory.seenAt or now) > claimAfter / 2 then memory.patientUntil = now + claimAfter end
memory.seenAt = now

settle()
if request.held then
  renewClaims()
  sweep(now >= (memory.patientUntil or 0))
  memory.cursor = memory.cursor or '-'
end
if request.reading then read() end
if bell and freed and spareOfLimit() > 0 then redis.call('XADD', bell, 'NOMKSTREAM', 'MAXLEN', 1, '*', 'ring', 1) end

return { taken, suspect, waitOn, waitAfter, problems, cjson.encode(memory) }
`;
