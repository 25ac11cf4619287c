-- Returns the layout version of a prefix, and the commands that the user's ACL forbids. A script that ran such
-- a command would fail with its batch partly written. If ARGV[1] is present, it is stored as the layout
-- version unless one exists.

local layout, version = KEYS[1], ARGV[1]

local forbidden = {}
for _, command in ipairs({
  'EXISTS %', 'GET %', 'HDEL % f', 'HEXISTS % f', 'HGET % f', 'HLEN %', 'HMGET % f', 'HRANDFIELD %',
  'HSCAN % 0', 'HSET % f v', 'HSETNX % f v', 'PERSIST %', 'PEXPIRE % 1', 'SET % v', 'TIME', 'UNLINK %',
  'XADD % * f v', 'XLEN %', 'XRANGE % - +', 'XREAD STREAMS % 0', 'XTRIM % MINID 0', 'ZADD % 0 e', 'ZCARD %',
  'ZLEXCOUNT % - +', 'ZRANGE % 0 0', 'ZRANK % e', 'ZREM % e',
}) do
  local words = {}
  for word in string.gmatch(command, '%S+') do words[#words + 1] = word == '%' and layout or word end
  if not redis.acl_check_cmd(unpack(words)) then forbidden[#forbidden + 1] = words[1] end
end
if #forbidden > 0 then return {'', table.concat(forbidden, ', ')} end

if version then call('SET', layout, version, 'NX') end
return {call('GET', layout) or '', ''}
