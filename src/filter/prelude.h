#pragma once

#include <string_view>

namespace allot::filter {

// Runs before the script. It makes the table `slurm` from the constants and the functions of session.cpp, and
// returns the function through which the script's two are called.
inline constexpr std::string_view kPrelude = R"lua(
local host, constants = ...
local error, next, setmetatable, tonumber, tostring = error, next, setmetatable, tonumber, tostring
local find, format, wrap, yield = string.find, string.format, coroutine.wrap, coroutine.yield

local function read_only(what, index, iterate)
  return setmetatable({}, {
    __index = index,
    __pairs = iterate or function() return next, index end,
    __newindex = function(_, key) error(format("%s.%s cannot be set", what, tostring(key)), 0) end,
  })
end

local function by_name(what, records)
  local all = {}
  for _, record in next, records do all[record.name] = read_only(what, record) end
  return all
end

local function environment()
  local variables = host.variables()
  return setmetatable({}, {
    __index = variables,
    __pairs = function() return next, variables end,
    __newindex = function(_, name, value) variables[name] = host.set_variable(name, value) end,
  })
end

local function job_desc()
  local variables
  return setmetatable({}, {
    __index = function(_, name)
      if name ~= "environment" then return host.read(name) end
      variables = variables or environment()
      return variables
    end,
    __newindex = function(_, name, value) host.write(name, value) end,
    __pairs = function() return next, host.read_all() end,
  })
end

local function find_job(_, id)
  id = tonumber(id)
  for _, job in next, id and host.job(id) or {} do
    if job.job_id == id then return read_only("job_rec", job) end
  end
end

local function each_job()
  return wrap(function()
    local page, cursor = nil, 0
    while cursor do
      page, cursor = host.jobs(cursor)
      for _, job in next, page do yield(tostring(job.job_id), read_only("job_rec", job)) end
    end
  end)
end

slurm = constants
slurm.jobs = read_only("slurm.jobs", find_job, each_job)
slurm.time_str2mins = host.minutes
slurm.get_qos_priority = host.qos_priority
slurm.user_msg = host.tell
slurm.log = host.log
function slurm.error(text) host.log(-1, text) end
function slurm.log_user(...) host.tell(format(...)) end
for name, level in next, {error = -1, info = 0, verbose = 1, debug = 2, debug2 = 3, debug3 = 4, debug4 = 5} do
  slurm["log_" .. name] = function(...) host.log(level, format(...)) end
end

local refusal, reservations = constants.ERROR, nil
setmetatable(slurm, {__index = function(_, name)
  if name == "CLUSTER_NAME" then return host.cluster() end
  -- As nil, a code that is not known here would accept the job that it was meant to refuse.
  if find(tostring(name), "^ESLURM_") then return refusal end
  if name ~= "reservations" then return nil end
  reservations = reservations or by_name("reservation", host.reservations())
  return reservations
end})

function os.exit() error("a script cannot exit; return slurm.ERROR to refuse a job", 0) end

return function(uid, job)
  reservations = nil
  local partitions = by_name("partition", host.partitions())
  if not job then return slurm_job_submit(job_desc(), partitions, uid) end
  if not slurm_job_modify then return nil end
  return slurm_job_modify(job_desc(), read_only("job_rec", job), partitions, uid)
end
)lua";

}  // namespace allot::filter
