heddle_room(manager ROOMS model config access scheduler cluster view rpc protocol store web
  PRIVATE absl::time)
