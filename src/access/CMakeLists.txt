heddle_room(access ROOMS config model)
